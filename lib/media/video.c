/* A video file as a source. */
#include <errno.h>
#include <math.h>

#include "media/decoder.h"
#include "media/picture.h"
#include "media/survey.h"
#include "reach/media.h"

typedef struct video {
    reach_source source;
    char *path;
    container container;
    decoder decoder;
    converter converter;
    timing timing;
    timeline announced, delivered;
    double *times_s;        /* of the announced frames */
    bool failed;            /* the decoder is unusable until a rewind succeeds */
    bool allocation_failed; /* in any call so far, as its effects can show later */
} video;

static reach_status finish(video *v, reach_status status, reach_error *error) {
    v->allocation_failed |= errno == ENOMEM;
    v->failed = status != REACH_OK;
    if (status == REACH_ERROR_CANCELLED)
        return status;
    return reach_media_finish(v->path, status, v->allocation_failed, error);
}

/* Non-square pixels shrink one side, which keeps the size within the limits. */
static void set_shown_size(video *v) {
    const AVFrame *frame = v->decoder.frame;
    const AVRational pixel =
        av_guess_sample_aspect_ratio(v->container.format, v->container.stream, NULL);
    const double stretch = pixel.num > 0 && pixel.den > 0 ? av_q2d(pixel) : 1;
    const size_t width = lrint(fmax(frame->width * fmin(stretch, 1), 1));
    const size_t height = lrint(fmax(frame->height / fmax(stretch, 1), 1));
    const bool swap = reach_frame_orientation(&v->converter, frame).swap;
    v->source.width = swap ? height : width;
    v->source.height = swap ? width : height;
}

/* From now on the source expects `frames`, which it takes over. */
static reach_status announce(video *v, timeline *frames, reach_error *error) {
    double *times_s;
    TRY(reach_timeline_times(frames, v->timing, &times_s, error));
    av_free(v->times_s);
    v->source.times_s = v->times_s = times_s;
    v->source.frame_count = frames->count;
    FFSWAP(timeline, v->announced, *frames);
    frames->count = 0;
    return REACH_OK;
}

/* Leaves the next frame in the decoder, or sets its `ended`. The first is there from the start. */
static reach_status advance(video *v, reach_error *error) {
    decoder *d = &v->decoder;
    if (d->count == v->delivered.count && !d->ended)
        TRY(reach_decoder_next(d, error));
    if (d->ended)
        return REACH_OK;
    TRY(reach_timeline_add(&v->delivered, d->frame->best_effort_timestamp,
                           v->container.stream->time_base, error));
    return reach_media_progress(d->context, REACH_STAGE_FRAMES,
                                (double)(d->count - 1) / fmax((double)v->announced.count, 1),
                                error);
}

static bool was_announced(const video *v, size_t index) {
    return index < v->announced.count &&
           (!v->timing.stamped || v->delivered.stamps_s[index] == v->announced.stamps_s[index]);
}

static reach_status deliver(video *v, reach_frame *frames, size_t *count, reach_error *error) {
    if (v->failed) {
        reach_error_set(error, "it was read again after a failure, with no rewind");
        return REACH_ERROR_ARGUMENT;
    }
    for (size_t i = 0; i < *count; i++) {
        const size_t index = v->delivered.count;
        TRY(advance(v, error));
        if (v->decoder.ended) {
            *count = i;
            break;
        }
        TRY(reach_convert_picture(&v->converter, v->decoder.frame, &frames[i], error));
        frames[i].time_s = was_announced(v, index) ? v->times_s[index] : NAN;
    }
    return REACH_OK;
}

static reach_status read_frames(reach_source *source, reach_frame *frames, size_t *count,
                                reach_error *error) {
    video *v = (video *)source;
    errno = 0;
    return finish(v, deliver(v, frames, count, error), error);
}

/* Only a reading that reached the end can correct what was announced. */
static reach_status restart(video *v, reach_error *error) {
    while (!v->failed && !v->decoder.ended && v->delivered.count >= v->announced.count)
        TRY(advance(v, error));
    bool same = v->delivered.count == v->announced.count;
    for (size_t i = 0; same && i < v->delivered.count; i++)
        same = was_announced(v, i);
    if (!v->failed && v->decoder.ended && !same)
        TRY(announce(v, &v->delivered, error));
    v->delivered.count = 0;
    return reach_decoder_start(&v->decoder, error);
}

static reach_status rewind_video(reach_source *source, reach_error *error) {
    video *v = (video *)source;
    errno = 0;
    return finish(v, restart(v, error), error);
}

static void close_video(reach_source *source) {
    video *v = (video *)source;
    reach_decoder_free(&v->decoder);
    reach_container_close(&v->container);
    reach_converter_free(&v->converter);
    av_free(v->announced.stamps_s);
    av_free(v->delivered.stamps_s);
    av_free(v->times_s);
    av_free(v->path);
    av_free(v);
}

static reach_status open_video(video *v, double rate_hz, reach_error *error) {
    TRY(reach_container_open(v->path, &v->container, error));
    TRY(reach_survey(v->decoder.context, &v->container, &v->delivered, error));
    TRY(reach_decoder_start(&v->decoder, error));
    v->converter.orientation = reach_orientation_of(v->container.stream);
    set_shown_size(v);
    v->timing = rate_hz > 0 ? (timing){.rate_hz = rate_hz}
                            : reach_timing_of(&v->container, v->decoder.codec);
    return announce(v, &v->delivered, error);
}

reach_status reach_source_open_video_at_rate(reach_context *context, const char *path,
                                             double rate_hz, reach_source **source,
                                             reach_error *error) {
    *source = NULL;
    if (rate_hz != 0 && !reach_is_rate(rate_hz)) {
        reach_error_set(error, "the frame rate must be from %g to %.0f Hz", REACH_MIN_RATE_HZ,
                        REACH_MAX_RATE_HZ);
        return REACH_ERROR_ARGUMENT;
    }
    video *v = av_mallocz(sizeof *v);
    if (!v || !(v->path = av_strdup(path))) {
        av_free(v);
        return reach_media_finish(path, reach_media_damage(AVERROR(ENOMEM), error), true, error);
    }
    v->source = (reach_source){
        .name = v->path, .read = read_frames, .rewind = rewind_video, .close = close_video};
    v->decoder = (decoder){.context = context, .container = &v->container};
    errno = 0;
    const reach_status status = finish(v, open_video(v, rate_hz, error), error);
    if (status == REACH_OK)
        *source = &v->source;
    else
        close_video(&v->source);
    return status;
}

reach_status reach_source_open_video(reach_context *context, const char *path,
                                     reach_source **source, reach_error *error) {
    return reach_source_open_video_at_rate(context, path, 0, source, error);
}

void reach_media_silence(void) {
    av_log_set_level(AV_LOG_QUIET);
}
