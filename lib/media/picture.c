#include "media/picture.h"

#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
#include <stdlib.h>

#include "media/compat.h"
#include "media/errors.h"

/* The matrix m takes a stored (x, y) to (m[0] x + m[3] y, m[1] x + m[4] y) on the screen. */
static orientation orientation_of(const int32_t *m) {
    const bool swap = llabs(m[1]) > llabs(m[0]);
    return (orientation){swap, m[swap ? 1 : 0] < 0, m[swap ? 3 : 4] < 0};
}

orientation reach_orientation_of(const AVStream *stream) {
    const int32_t *matrix = display_matrix(stream);
    return matrix ? orientation_of(matrix) : (orientation){false, false, false};
}

orientation reach_frame_orientation(const converter *c, const AVFrame *frame) {
    const AVFrameSideData *own = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    return own ? orientation_of((const void *)own->data) : c->orientation;
}

/* Where none is stated, players take BT.709 for anything larger than standard definition. */
static enum AVColorSpace matrix_of(const AVFrame *frame) {
    const bool high =
        FFMAX(frame->width, frame->height) >= 1280 || FFMIN(frame->width, frame->height) > 576;
    const bool rgb =
        av_pix_fmt_desc_get(frame->format)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL);
    return frame->colorspace == AVCOL_SPC_UNSPECIFIED && high && !rgb ? AVCOL_SPC_BT709
                                                                      : frame->colorspace;
}

static int scale(scaler *s, const AVFrame *frame, int width, int height,
                 enum AVPixelFormat format) {
    if (!s->scaled || s->scaled->width != width || s->scaled->height != height ||
        s->scaled->format != format) {
        av_frame_free(&s->scaled);
        if (!(s->scaled = av_frame_alloc()))
            return AVERROR(ENOMEM);
        s->scaled->format = format;
        s->scaled->width = width;
        s->scaled->height = height;
        const int code = av_frame_get_buffer(s->scaled, 0);
        if (code < 0) {
            av_frame_free(&s->scaled);
            return code;
        }
    }
    const int care = format == AV_PIX_FMT_GRAY8 ? 0 : SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT;
    s->context = sws_getCachedContext(s->context, frame->width, frame->height, frame->format, width,
                                      height, format, SWS_BILINEAR | care, NULL, NULL, NULL);
    if (!s->context)
        return AVERROR(EINVAL);
    const int *matrix = sws_getCoefficients(matrix_of(frame));
    const int full = frame->color_range == AVCOL_RANGE_JPEG;
    sws_setColorspaceDetails(s->context, matrix, full, matrix,
                             format == AV_PIX_FMT_YUV444P16 ? full : 1, 0, 1 << 16, 1 << 16);
    return sws_scale(s->context, (const uint8_t *const *)frame->data, frame->linesize, 0,
                     frame->height, s->scaled->data, s->scaled->linesize);
}

/* `stored` is grey, packed RGB, or three planes of bytes with one stride. */
static void turn_upright(const AVFrame *stored, orientation o, const reach_image *to) {
    const ptrdiff_t line = stored->linesize[0], bytes = stored->format == AV_PIX_FMT_RGB24 ? 3 : 1;
    const ptrdiff_t step_x = o.flip_x ? -bytes : bytes, step_y = o.flip_y ? -line : line;
    const ptrdiff_t across = o.swap ? step_y : step_x, down = o.swap ? step_x : step_y;
    const ptrdiff_t corner =
        (o.flip_x ? bytes * (stored->width - 1) : 0) + (o.flip_y ? line * (stored->height - 1) : 0);
    const uint8_t *channels[3];
    for (int c = 0; c < 3; c++)
        channels[c] =
            corner + (stored->format == AV_PIX_FMT_YUV444P16 ? stored->data[c]
                                                             : stored->data[0] + c * bytes / 3);
    for (size_t y = 0; y < to->height; y++) {
        uint8_t *row = to->pixels + y * (to->stride ? to->stride : 3 * to->width);
        for (size_t x = 0; x < to->width; x++)
            for (int c = 0; c < 3; c++)
                *row++ = channels[c][(ptrdiff_t)y * down + (ptrdiff_t)x * across];
    }
}

static int convert(converter *c, scaler *s, const AVFrame *frame, enum AVPixelFormat format,
                   const reach_image *to) {
    const orientation turn = reach_frame_orientation(c, frame);
    const int width = (int)(turn.swap ? to->height : to->width),
              height = (int)(turn.swap ? to->width : to->height);
    const int code = scale(s, frame, width, height, format);
    if (code < 0)
        return code;
    if (format == AV_PIX_FMT_YUV444P16) { /* after scaling, where there are few pixels left */
        reach_prepare_map(&c->colours, frame, matrix_of(frame));
        reach_map_colours(&c->colours, s->scaled);
    }
    turn_upright(s->scaled, turn, to);
    return 0;
}

reach_status reach_convert_picture(converter *c, const AVFrame *frame, const reach_frame *to,
                                   reach_error *error) {
    int code = 0;
    if (to->image.pixels)
        code = convert(c, &c->image, frame,
                       reach_needs_mapping(frame) ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_RGB24,
                       &to->image);
    if (code >= 0 && to->preview.pixels)
        code = convert(c, &c->preview, frame, AV_PIX_FMT_GRAY8, &to->preview);
    return code < 0 ? reach_media_error(code, "cannot convert its pixels", error) : REACH_OK;
}

void reach_converter_free(converter *c) {
    sws_freeContext(c->image.context);
    sws_freeContext(c->preview.context);
    av_frame_free(&c->image.scaled);
    av_frame_free(&c->preview.scaled);
}
