/* The syntax is that of ITU-T H.264 and H.265, with the lengths of ISO/IEC 14496-15. */
#include "media/nal.h"

#include <libavutil/intreadwrite.h>
#include <math.h>
#include <string.h>

typedef struct bytes {
    uint8_t *at, *end;
} bytes;

enum { HEVC_HEADER_BYTES = 23, UUID_BYTES = 16 };
enum { H264_SLICE = 1, H264_IDR = 5, H264_SEI = 6, H264_SPS = 7, H264_FILLER = 12 };
enum {
    HEVC_RASL_R = 9,
    HEVC_BLA = 16,
    HEVC_IDR_W_RADL = 19,
    HEVC_IDR_N_LP = 20,
    HEVC_CRA = 21,
    HEVC_SPS = 33,
    HEVC_FILLER = 38,
    HEVC_SEI_PREFIX = 39,
    HEVC_SEI_SUFFIX = 40,
};
enum {
    SEI_USER_DATA = 5, /* names the encoder, whose known faults the decoder allows for */
    SEI_RECOVERY_POINT = 6,
    SEI_FILM_GRAIN = 19,
    SEI_ORIENTATION = 47,
    SEI_TRANSFER = 147, /* marks some HLG video */
};

nal_syntax reach_nal_syntax(const AVCodecParameters *coded) {
    const bool hevc = coded->codec_id == AV_CODEC_ID_HEVC;
    if (!hevc && coded->codec_id != AV_CODEC_ID_H264)
        return (nal_syntax){.codec = AV_CODEC_ID_NONE};
    const int field = hevc ? 21 : 4;
    const bool lengths = coded->extradata_size > field && AV_RB24(coded->extradata) > 1;
    return (nal_syntax){.codec = coded->codec_id,
                        .length_bytes = lengths ? coded->extradata[field] % 4 + 1 : 0};
}

static uint8_t *find_start_code(bytes in) {
    uint8_t *found = memmem(in.at, in.end - in.at, "\0\0\1", 3);
    return found ? found : in.end;
}

/* Takes a unit off the front of `rest`. It is false at the end, or at a length that overruns. */
static bool next_unit(bytes *rest, int length_bytes, bytes *unit) {
    if (!length_bytes)
        rest->at = find_start_code(*rest);
    const int prefix = length_bytes ? length_bytes : 3;
    if (rest->end - rest->at < prefix)
        return false;
    *unit = (bytes){.at = rest->at + prefix, .end = rest->end};
    int64_t length = 0;
    for (int i = 0; i < length_bytes; i++)
        length = length << 8 | rest->at[i];
    if (length > unit->end - unit->at)
        return false;
    rest->at = unit->end = length_bytes ? unit->at + length : find_start_code(*unit);
    return true;
}

/* It is -1 for a unit too short to have one. */
static int type_of(nal_syntax syntax, bytes unit) {
    if (unit.end - unit.at < 3)
        return -1;
    return syntax.codec == AV_CODEC_ID_H264 ? *unit.at & 31 : *unit.at >> 1 & 63;
}

static picture_kind picture_of(nal_syntax syntax, int type) {
    if (syntax.codec == AV_CODEC_ID_H264)
        return type == H264_IDR     ? PICTURE_IDR
               : type == H264_SLICE ? PICTURE_ORDINARY
                                    : PICTURE_NONE;
    if (type == HEVC_IDR_W_RADL || type == HEVC_IDR_N_LP)
        return PICTURE_IDR;
    if (type >= HEVC_BLA && type <= HEVC_CRA)
        return PICTURE_OPEN_KEY;
    return type >= 0 && type <= HEVC_RASL_R ? PICTURE_ORDINARY : PICTURE_NONE;
}

static bool holds_messages(nal_syntax syntax, int type) {
    return syntax.codec == AV_CODEC_ID_H264 ? type == H264_SEI
                                            : type == HEVC_SEI_PREFIX || type == HEVC_SEI_SUFFIX;
}

/* It is -1 at the end. The 3 that follows two zeros only keeps them from being a start code. The
 * unit's header comes before `from`, and is not 0, so the look back stays within the unit. */
static int read_byte(bytes *from) {
    if (from->at < from->end && from->at[0] == 3 && !from->at[-1] && !from->at[-2])
        from->at++;
    return from->at < from->end ? *from->at++ : -1;
}

/* A message's type or size is the sum of its bytes, up to the first that is not 255. */
static int64_t read_sum(bytes *from) {
    int64_t sum = 0;
    int byte;
    while ((byte = read_byte(from)) == 255)
        sum += byte;
    return byte < 0 ? -1 : sum + byte;
}

/* The bits are: cancel, flip left to right, flip top to bottom, and then a turn anticlockwise. */
static void read_orientation(uint32_t first_bits, nal_facts *facts) {
    const uint32_t bits = first_bits >> 31 ? 0 : first_bits;
    const double one = 0x1p16, angle = 2 * M_PI * (bits >> 13 & 0xffff) / one;
    const double x = bits >> 30 & 1 ? -one : one, y = bits >> 29 & 1 ? -one : one;
    const int32_t matrix[9] = {[0] = (int32_t)lrint(x * cos(angle)),
                               [1] = (int32_t)lrint(x * -sin(angle)),
                               [3] = (int32_t)lrint(y * sin(angle)),
                               [4] = (int32_t)lrint(y * cos(angle)),
                               [8] = 1 << 30};
    memcpy(facts->matrix, matrix, sizeof matrix);
    facts->has_orientation = true;
}

/* Returns whether the messages are well formed, and sets `needed` if the decoder needs one. */
static bool read_messages(nal_syntax syntax, bytes unit, bool *needed, nal_facts *facts) {
    unit.at += syntax.codec == AV_CODEC_ID_H264 ? 1 : 2;
    while (unit.end > unit.at && !unit.end[-1])
        unit.end--;
    if (unit.end == unit.at || *--unit.end != 0x80) /* the stop bit */
        return false;
    while (unit.at < unit.end) {
        const int64_t type = read_sum(&unit), size = read_sum(&unit);
        if (size < (type == SEI_USER_DATA ? UUID_BYTES : 0))
            return false;
        uint32_t first_bits = 0;
        for (int64_t i = 0; i < size; i++) {
            const int byte = read_byte(&unit);
            if (byte < 0)
                return false;
            first_bits |= i < 4 ? (uint32_t)byte << (24 - 8 * i) : 0;
        }
        if (type == SEI_ORIENTATION)
            read_orientation(first_bits, facts);
        facts->has_recovery_point |= type == SEI_RECOVERY_POINT;
        *needed |= type == SEI_USER_DATA || type == SEI_RECOVERY_POINT || type == SEI_FILM_GRAIN ||
                   type == SEI_TRANSFER;
    }
    return true;
}

static void sift_messages(nal_syntax syntax, bytes unit, nal_facts *facts) {
    if (!holds_messages(syntax, type_of(syntax, unit)))
        return;
    bool needed = false;
    const bool well_formed = read_messages(syntax, unit, &needed, facts);
    facts->has_malformed_message |= !well_formed;
    if (!well_formed || !needed)
        *unit.at = syntax.codec == AV_CODEC_ID_H264 ? H264_FILLER : HEVC_FILLER << 1;
}

static bytes contents(const AVPacket *packet) {
    return (bytes){.at = packet->data, .end = packet->data + packet->size};
}

int reach_nal_prepare(nal_syntax syntax, AVPacket *packet, nal_facts *facts) {
    *facts = (nal_facts){0};
    if (syntax.codec == AV_CODEC_ID_NONE)
        return 0;
    const bool hevc = syntax.codec == AV_CODEC_ID_HEVC;
    bool has_messages = false;
    for (bytes rest = contents(packet), unit; next_unit(&rest, syntax.length_bytes, &unit);) {
        const int type = type_of(syntax, unit);
        const picture_kind picture = picture_of(syntax, type);
        if (facts->picture == PICTURE_NONE)
            facts->picture = picture;
        /* A slice's first bit says whether it is the first of its picture. */
        facts->hevc_pictures += hevc && picture != PICTURE_NONE && unit.at[2] >> 7;
        facts->has_parameters |= type == (hevc ? HEVC_SPS : H264_SPS);
        has_messages |= holds_messages(syntax, type);
    }
    /* With no picture, damage may have made its slice look like a message. */
    if (!has_messages || facts->picture == PICTURE_NONE)
        return 0;
    const int code = av_packet_make_writable(packet);
    if (code < 0)
        return code;
    for (bytes rest = contents(packet), unit; next_unit(&rest, syntax.length_bytes, &unit);)
        sift_messages(syntax, unit, facts);
    if (!hevc && facts->picture == PICTURE_ORDINARY && facts->has_recovery_point)
        facts->picture = PICTURE_OPEN_KEY;
    return 0;
}

/* After its fixed fields come arrays: each a type, a count, and units with lengths of two bytes. */
void reach_nal_prepare_header(nal_syntax syntax, uint8_t *header, size_t size) {
    if (syntax.codec != AV_CODEC_ID_HEVC || !syntax.length_bytes || size < HEVC_HEADER_BYTES)
        return;
    bytes rest = {.at = header + HEVC_HEADER_BYTES, .end = header + size}, unit;
    while (rest.end - rest.at >= 3) {
        const int count = AV_RB16(rest.at + 1);
        rest.at += 3;
        for (int i = 0; i < count && next_unit(&rest, 2, &unit); i++)
            sift_messages(syntax, unit, &(nal_facts){0});
    }
}
