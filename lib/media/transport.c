/* The packets are those of ITU-T H.222.0. */
#include "media/transport.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>

enum {
    PACKET_BYTES = 188,
    MAX_PACKET_BYTES = 204,
    MAX_STREAMS = 1 << 13,
    SYNC = 0x47,
    PROGRAM_TABLE = 0
};

typedef struct header {
    int stream, counter;
    bool intact, starts_frame, has_payload, announces_break;
} header;

static header read_header(const uint8_t *packet) {
    return (header){.stream = AV_RB16(packet + 1) % MAX_STREAMS,
                    .counter = packet[3] & 15,
                    .intact = packet[0] == SYNC && !(packet[1] & 0x80),
                    .starts_frame = packet[1] & 0x40,
                    .has_payload = packet[3] & 0x10,
                    .announces_break = packet[3] & 0x20 && packet[4] && packet[5] & 0x80};
}

/* Returns whether the packet breaks its stream's count. `next` is 0 before the first. */
static bool count_packet(header h, uint8_t *next) {
    const bool breaks = *next && h.counter != *next % 16 && !h.announces_break;
    *next = (uint8_t)(h.counter + 1);
    return breaks;
}

/* How much of a frame is still to come after this packet, if the frame stated its length. */
static int bytes_due(const uint8_t *packet, header h, int before) {
    enum { FRAME_HEADER_BYTES = 6 };
    const int start = packet[3] & 0x20 ? 5 + packet[4] : 4, payload = PACKET_BYTES - start;
    if (h.starts_frame)
        before =
            payload < FRAME_HEADER_BYTES ? 0 : FRAME_HEADER_BYTES + AV_RB16(packet + start + 4);
    return FFMAX(before - FFMAX(payload, 0), 0);
}

static bool is_sound(const AVFormatContext *format, int id) {
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (format->streams[i]->id == id)
            return format->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    return false;
}

/* A recording starts with the table of its programs and then a frame, each counted from 0. */
static transport_facts walk(const AVFormatContext *format, int size, int picture) {
    transport_facts facts = {0};
    const int prefix = size == PACKET_BYTES + 4 ? 4 : 0; /* a camcorder's time of arrival */
    uint8_t packet[MAX_PACKET_BYTES], next[MAX_STREAMS] = {0};
    bool new_table = false, lost_sound = false; /* since the picture's last packet */
    bool started = false;
    int sound = -1, sound_due = 0; /* of the sound frame that started last */
    while (!facts.lost_packets && avio_read(format->pb, packet, size) == size) {
        const header h = read_header(packet + prefix);
        facts.damaged_start |= !h.intact && !started;
        if (!h.intact || !h.has_payload) /* if it was the picture's, the count will show that */
            continue;
        const bool breaks = count_packet(h, &next[h.stream]);
        if (h.stream != picture) {
            new_table |= h.stream == PROGRAM_TABLE && !h.counter;
            lost_sound |= breaks && is_sound(format, h.stream);
            if (h.starts_frame && is_sound(format, h.stream))
                sound = h.stream;
            if (h.stream == sound)
                sound_due = bytes_due(packet + prefix, h, sound_due);
            continue;
        }
        facts.lost_packets = breaks && (!new_table || !h.starts_frame || h.counter);
        facts.joins += breaks;
        started = true;
        new_table = lost_sound = false;
    }
    facts.lost_packets |= lost_sound; /* the last frames may have gone with it */
    facts.cut_short = !facts.lost_packets && sound_due;
    return facts;
}

transport_facts reach_transport_facts(AVFormatContext *format, const AVStream *stream) {
    const int64_t position = avio_tell(format->pb);
    int64_t size;
    if (av_opt_get_int(format->priv_data, "ts_packetsize", 0, &size) < 0 || size < PACKET_BYTES ||
        size > MAX_PACKET_BYTES || avio_seek(format->pb, 0, SEEK_SET) < 0)
        return (transport_facts){0};
    const transport_facts facts = walk(format, (int)size, stream->id);
    avio_seek(format->pb, position, SEEK_SET);
    return facts;
}
