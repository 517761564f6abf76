#include "media/chunks.h"

#include <libavutil/avstring.h>

#include "media/mp4.h"

/* Reads a chunk's header, and returns how much follows it. A recorder that could not know a size
 * leaves it open: that is 0, so that the chunks inside are walked instead. It is -1 for what is not
 * a chunk, such as a trailer that some phones append. */
typedef int64_t header_reader(AVIOContext *file);

/* The first byte's leading zeros tell how many more follow. */
static int64_t read_ebml_number(AVIOContext *file, bool *all_ones) {
    const int first = avio_r8(file), more = 7 - av_log2(first);
    int64_t value = first & 0x7f >> more;
    for (int i = 0; i < more; i++)
        value = value << 8 | avio_r8(file);
    *all_ones = value + 1 == INT64_C(1) << 7 * (more + 1);
    return first ? value : -1;
}

static int64_t read_ebml_header(AVIOContext *file) {
    bool open;
    if (read_ebml_number(file, &open) < 0)
        return -1;
    const int64_t size = read_ebml_number(file, &open);
    return open ? 0 : size;
}

static int64_t read_riff_header(AVIOContext *file) {
    const unsigned tag = avio_rl32(file), size = avio_rl32(file);
    return tag == MKTAG('R', 'I', 'F', 'F') && size != UINT32_MAX ? (int64_t)size : -1;
}

static int64_t read_box_header(AVIOContext *file) {
    const int64_t size = avio_rb32(file);
    char tag[5] = "";
    avio_read(file, (unsigned char *)tag, 4);
    if (!av_match_name(tag, "ftyp,moov,mdat,moof,mfra,sidx,styp,free,skip,wide,uuid,meta"))
        return -1;
    return size == 1 ? (int64_t)(avio_rb64(file) & INT64_MAX) - 16 : size - 8;
}

/* An object starts with a GUID, and its size counts this header. */
static int64_t read_asf_header(AVIOContext *file) {
    enum { HEADER = 24 };
    static const uint32_t guids[] = {0x75b22630, 0x75b22636, 0x33000890}; /* header, data, index */
    const uint32_t guid = avio_rl32(file);                                /* its first four bytes */
    avio_skip(file, 12);
    const int64_t size = (int64_t)(avio_rl64(file) & INT64_MAX);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(guids); i++)
        if (guid == guids[i])
            return size - HEADER;
    return -1;
}

/* A page lists the sizes of its segments. */
static int64_t read_ogg_header(AVIOContext *file) {
    if (avio_rl32(file) != MKTAG('O', 'g', 'g', 'S'))
        return -1;
    avio_skip(file, 22);
    int64_t size = 0;
    for (int segments = avio_r8(file); segments; segments--)
        size += avio_r8(file);
    return size;
}

static unsigned box_type(AVIOContext *file, int64_t at) {
    return avio_seek(file, at + 4, SEEK_SET) >= 0 ? avio_rl32(file) : 0;
}

/* An upload that reserves the whole size first leaves zeros where it stopped. */
static bool ends_in_zeros(AVIOContext *file) {
    enum { TAIL = 1024 };
    unsigned char tail[TAIL];
    return avio_size(file) > TAIL && avio_seek(file, avio_size(file) - TAIL, SEEK_SET) >= 0 &&
           avio_read(file, tail, TAIL) == TAIL && !tail[0] && !memcmp(tail, tail + 1, TAIL - 1);
}

/* A whole AVI may end in zeros too, as padding. But it has none where a chunk or an entry of its
 * index should start. */
static bool avi_lacks_a_tag(AVIOContext *file) {
    enum { HEADER = 8, LIST_HEADER = 12, INDEX_ENTRY = 16 };
    int64_t at = 0, riff_end = 0;
    while (at + HEADER <= avio_size(file) && avio_seek(file, at, SEEK_SET) >= 0) {
        const unsigned tag = avio_rl32(file), size = avio_rl32(file);
        const bool riff = tag == MKTAG('R', 'I', 'F', 'F');
        if (riff)
            riff_end = at + HEADER + size;
        if (at + HEADER > riff_end)
            break;
        if (!tag || (tag == MKTAG('i', 'd', 'x', '1') && size >= INDEX_ENTRY &&
                     avio_skip(file, size - INDEX_ENTRY) >= 0 && !avio_rl32(file)))
            return true;
        at += riff || tag == MKTAG('L', 'I', 'S', 'T') ? LIST_HEADER
                                                       : HEADER + FFALIGN((int64_t)size, 2);
    }
    return false;
}

bool reach_ends_inside_chunk(const AVFormatContext *format) {
    const char *names = format->iformat->name;
    header_reader *read_header = av_match_name("matroska", names) ? read_ebml_header
                                 : av_match_name("avi", names)    ? read_riff_header
                                 : av_match_name("mov", names)    ? read_box_header
                                 : av_match_name("asf", names)    ? read_asf_header
                                 : av_match_name("ogg", names)    ? read_ogg_header
                                                                  : NULL;
    AVIOContext *file = format->pb;
    const int64_t end = avio_size(file);
    const bool transport = av_match_name("mpegts", names); /* packets of 188, 192 or 204 bytes */
    if (transport && end % 188 && end % 192 && end % 204)
        return true;
    const bool zeros = ends_in_zeros(file);
    if (zeros && (av_match_list(names, "mpegts,matroska,flv,ogg,ivf,gif,hevc", ',') > 0 ||
                  (read_header == read_riff_header && avi_lacks_a_tag(file))))
        return true;
    /* Whether no index would miss what the zeros replaced: an ASF's comes last. */
    bool unindexed = read_header == read_asf_header;
    for (int64_t at = 0; read_header && at < end && avio_seek(file, at, SEEK_SET) >= 0;) {
        const int64_t size = read_header(file);
        if (size < 0)
            return unindexed && zeros;
        if (avio_feof(file))
            return true;
        const int64_t start = avio_tell(file);
        const unsigned type = read_header == read_box_header ? box_type(file, at) : 0;
        /* A whole index shows better than this size whether any frame is missing. */
        if (size > end - start)
            return type != MKTAG('m', 'd', 'a', 't') || !reach_mp4_lists_every_frame(file);
        unindexed |= type == MKTAG('m', 'o', 'o', 'f');
        at = start + size;
    }
    return false;
}
