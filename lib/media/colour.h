/* HDR and wide-gamut colours to those of ordinary video: BT.709's primaries, with a gamma of 2.4.
 */
#ifndef REACH_MEDIA_COLOUR_H
#define REACH_MEDIA_COLOUR_H

#include <libavutil/frame.h>
#include <stdbool.h>

enum { COLOUR_STEPS = 1 << 12 };

/* Start from zeros. */
typedef struct colour_map {
    enum AVColorTransferCharacteristic transfer;
    enum AVColorPrimaries primaries;
    enum AVColorSpace space;
    bool full_range, ready;
    float light[COLOUR_STEPS];   /* of a signal, with white at 1 */
    float gain[COLOUR_STEPS];    /* HLG's, by the root of the luminance */
    uint8_t level[COLOUR_STEPS]; /* by the root of the light, up to that of four times white */
} colour_map;

bool reach_needs_mapping(const AVFrame *frame);
void reach_prepare_map(colour_map *map, const AVFrame *frame, enum AVColorSpace space);
/* From YUV444P16 to 8 bits of red, green and blue, each written over the start of a plane's rows.
 */
void reach_map_colours(const colour_map *map, const AVFrame *planes);

#endif
