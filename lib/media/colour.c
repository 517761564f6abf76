/* The curves and primaries are those of ITU-R BT.2100, and the level of white is BT.2408's. */
#include "media/colour.h"

#include <math.h>
#include <string.h>

static const double white_nits = 203, hlg_peak_nits = 1000, display_gamma = 2.4;
static const double knee = 0.94; /* of white: only what is brighter is compressed */
static const float max_root = 2; /* of the light; beyond it, all is white */

static bool is_hdr(enum AVColorTransferCharacteristic transfer) {
    return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

bool reach_needs_mapping(const AVFrame *frame) {
    return is_hdr(frame->color_trc) || frame->color_primaries == AVCOL_PRI_BT2020 ||
           frame->color_primaries == AVCOL_PRI_SMPTE432;
}

/* For HLG this is the scene's light, from 0 to 1, which the gain takes to the display's. */
static double light_of(enum AVColorTransferCharacteristic transfer, double signal) {
    if (transfer == AVCOL_TRC_ARIB_STD_B67)
        return signal <= 0.5 ? signal * signal / 3
                             : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    if (transfer != AVCOL_TRC_SMPTE2084)
        return pow(signal, display_gamma);
    const double root = pow(signal, 1 / 78.84375);
    return 10000 / white_nits *
           pow(fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
}

void reach_prepare_map(colour_map *map, const AVFrame *frame, enum AVColorSpace space) {
    const bool same = map->ready && map->transfer == frame->color_trc;
    map->transfer = frame->color_trc;
    /* HDR with no primaries stated has the only ones that its standard allows. */
    map->primaries =
        frame->color_primaries == AVCOL_PRI_UNSPECIFIED ? AVCOL_PRI_BT2020 : frame->color_primaries;
    map->space = space;
    map->full_range = frame->color_range == AVCOL_RANGE_JPEG;
    map->ready = true;
    for (int i = 0; !same && i < COLOUR_STEPS; i++) {
        const double x = (double)i / (COLOUR_STEPS - 1);
        map->light[i] = (float)light_of(map->transfer, x);
        map->gain[i] = (float)(hlg_peak_nits / white_nits * pow(x * x, 0.2));
        double light = pow(x * max_root, 2);
        if (is_hdr(map->transfer) && light > knee)
            light = knee + (1 - knee) * (light - knee) / (light - knee + 1 - knee);
        map->level[i] = (uint8_t)lrint(255 * pow(fmin(light, 1), 1 / display_gamma));
    }
}

static int step_of(float part) {
    const float step = (part < 0 ? 0 : part < 1 ? part : 1) * (COLOUR_STEPS - 1) + 0.5F;
    return (int)step;
}

static void map_pixel(const colour_map *map, const float signal[3], uint8_t levels[3]) {
    static const float to_bt709[3][3][3] = {
        {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        {{1.660491F, -0.587641F, -0.072850F},
         {-0.124550F, 1.132900F, -0.008349F},
         {-0.018151F, -0.100579F, 1.118730F}},
        {{1.224940F, -0.224940F, 0},
         {-0.042057F, 1.042057F, 0},
         {-0.019638F, -0.078636F, 1.098274F}}, /* Display P3 */
    };
    const float(*matrix)[3] = to_bt709[map->primaries == AVCOL_PRI_BT2020     ? 1
                                       : map->primaries == AVCOL_PRI_SMPTE432 ? 2
                                                                              : 0];
    const float r = map->light[step_of(signal[0])], g = map->light[step_of(signal[1])],
                b = map->light[step_of(signal[2])];
    const float gain = map->transfer == AVCOL_TRC_ARIB_STD_B67
                           ? map->gain[step_of(sqrtf(0.2627F * r + 0.6780F * g + 0.0593F * b))]
                           : 1;
    for (int c = 0; c < 3; c++) {
        const float light = gain * (matrix[c][0] * r + matrix[c][1] * g + matrix[c][2] * b);
        levels[c] = map->level[step_of(sqrtf(light > 0 ? light : 0) / max_root)];
    }
}

/* swscale's own RGB of 16 bits is 0.4% too dark, which PQ makes 2% of the light. */
void reach_map_colours(const colour_map *map, const AVFrame *planes) {
    const bool wide = map->space == AVCOL_SPC_BT2020_NCL || map->space == AVCOL_SPC_BT2020_CL;
    const bool high =
        map->space == AVCOL_SPC_BT709 || map->space == AVCOL_SPC_RGB; /* as swscale has it */
    const float red = wide ? 0.2627F : high ? 0.2126F : 0.299F;
    const float blue = wide ? 0.0593F : high ? 0.0722F : 0.114F;
    const float black = map->full_range ? 0 : 16 << 8,
                luma_unit = 1.0F / (map->full_range ? 1023.0F * 64 : 219.0F * 256);
    const float chroma_unit = 2.0F / (map->full_range ? 1023.0F * 64 : 224.0F * 256),
                green_unit = 1 / (1 - red - blue);
    for (ptrdiff_t y = 0; y < planes->height; y++)
        for (ptrdiff_t x = 0; x < planes->width; x++) {
            uint16_t yuv[3];
            for (int c = 0; c < 3; c++)
                memcpy(&yuv[c], planes->data[c] + y * planes->linesize[c] + 2 * x, sizeof *yuv);
            const float luma = ((float)yuv[0] - black) * luma_unit;
            const float r = luma + (1 - red) * chroma_unit * ((float)yuv[2] - 0x1p15F);
            const float b = luma + (1 - blue) * chroma_unit * ((float)yuv[1] - 0x1p15F);
            uint8_t levels[3];
            map_pixel(map, (float[]){r, (luma - red * r - blue * b) * green_unit, b}, levels);
            for (int c = 0; c < 3; c++)
                planes->data[c][y * planes->linesize[c] + x] = levels[c];
        }
}
