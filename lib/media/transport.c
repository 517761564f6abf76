/* The packets are those of ITU-T H.222.0. */
#include "media/transport.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>

enum { PACKET_BYTES = 188, MAX_PACKET_BYTES = 204, SYNC = 0x47, PROGRAM_TABLE = 0 };

typedef struct header {
    int stream, counter;
    bool intact, starts_frame, has_payload, announces_break;
} header;

static header read_header(const uint8_t *packet) {
    return (header){.stream = AV_RB16(packet + 1) & 0x1fff,
                    .counter = packet[3] & 15,
                    .intact = packet[0] == SYNC && !(packet[1] & 0x80),
                    .starts_frame = packet[1] & 0x40,
                    .has_payload = packet[3] & 0x10,
                    .announces_break = packet[3] & 0x20 && packet[4] && packet[5] & 0x80};
}

/* A recording starts with the table of its programs and then a frame, each counted from 0. */
static transport_facts walk(AVIOContext *file, int size, int stream) {
    transport_facts facts = {0};
    const int prefix = size == PACKET_BYTES + 4 ? 4 : 0; /* a camcorder's time of arrival */
    uint8_t packet[MAX_PACKET_BYTES];
    int counter = -1;
    bool new_table = false;
    while (!facts.lost_packets && avio_read(file, packet, size) == size) {
        const header h = read_header(packet + prefix);
        facts.damaged_start |= !h.intact && counter < 0;
        if (!h.intact) /* if it was the picture's, the count will show that */
            continue;
        new_table |= h.stream == PROGRAM_TABLE && !h.counter;
        if (h.stream != stream || !h.has_payload)
            continue;
        if (counter >= 0 && h.counter != (counter + 1) % 16 && !h.announces_break) {
            facts.lost_packets = !new_table || !h.starts_frame || h.counter;
            facts.joins++;
        }
        counter = h.counter;
        new_table = false;
    }
    return facts;
}

transport_facts reach_transport_facts(AVFormatContext *format, const AVStream *stream) {
    const int64_t position = avio_tell(format->pb);
    int64_t size;
    if (av_opt_get_int(format->priv_data, "ts_packetsize", 0, &size) < 0 || size < PACKET_BYTES ||
        size > MAX_PACKET_BYTES || avio_seek(format->pb, 0, SEEK_SET) < 0)
        return (transport_facts){0};
    const transport_facts facts = walk(format->pb, (int)size, stream->id);
    avio_seek(format->pb, position, SEEK_SET);
    return facts;
}
