#include "media/timeline.h"

#include <libavutil/eval.h>
#include <math.h>
#include <stdlib.h>

reach_status reach_timeline_add(timeline *t, int64_t stamp, AVRational time_base,
                                reach_error *error) {
    if (t->count == REACH_MAX_FRAMES) {
        reach_error_set(error, "it has more than the limit of %d frames", REACH_MAX_FRAMES);
        return REACH_ERROR_DATA;
    }
    double *grown =
        av_fast_realloc(t->stamps_s, &t->capacity_bytes, (t->count + 1) * sizeof *grown);
    if (!grown)
        return reach_media_damage(AVERROR(ENOMEM), error);
    t->stamps_s = grown;
    /* To the microsecond, as ffprobe prints it, so that ties between frames break the same way. */
    grown[t->count++] = stamp == AV_NOPTS_VALUE
                            ? -INFINITY
                            : nearbyint((double)stamp * av_q2d(time_base) * 1e6) / 1e6;
    return REACH_OK;
}

/* Where the rate is unknown, writers give that of their clock, which is 1 kHz or more. */
static double frame_rate_hz(AVRational rate) {
    return rate.num > 0 && rate.den > 0 && av_q2d(rate) < 1000 ? av_q2d(rate) : 0;
}

timing reach_timing_of(const container *c, const AVCodecContext *codec) {
    if (reach_container_is(c,
                           "h264,hevc,mjpeg,jpeg_pipe,obu")) /* FFmpeg makes up their timestamps */
        return (timing){.rate_hz = frame_rate_hz(codec->framerate)};
    const AVDictionaryEntry *tag =
        av_dict_get(c->format->metadata, "com.android.capture.fps", NULL, 0);
    const double capture_hz = tag ? av_strtod(tag->value, NULL) : 0;
    return (timing){.stamped = true,
                    .rate_hz = frame_rate_hz(av_guess_frame_rate(c->format, c->stream, NULL)),
                    .capture_hz = reach_is_rate(capture_hz) ? capture_hz : 0,
                    .has_sound =
                        av_find_best_stream(c->format, AVMEDIA_TYPE_AUDIO, -1, -1, NULL, 0) >= 0};
}

/* It fails if neither two stamps nor the rate tell how far apart the frames are. */
static bool space_frames(const timeline *t, timing stated, double *times_s) {
    const size_t stamps = stated.stamped ? t->count : 0;
    size_t first = 0;
    while (first + 1 < stamps && isinf(t->stamps_s[first]))
        first++;
    size_t last = first;
    times_s[first] = stamps && isfinite(t->stamps_s[first]) ? t->stamps_s[first] : 0;
    for (size_t next = first + 1; next < stamps; next++) {
        if (t->stamps_s[next] <= times_s[last])
            continue;
        times_s[next] = t->stamps_s[next];
        for (size_t i = last + 1; i < next; i++)
            times_s[i] = times_s[last] + (times_s[next] - times_s[last]) * (double)(i - last) /
                                             (double)(next - last);
        last = next;
    }
    const double rate_hz =
        last > first ? (double)(last - first) / (times_s[last] - times_s[first]) : stated.rate_hz;
    if (rate_hz == 0)
        return t->count < 2;
    for (size_t i = 0; i < first; i++)
        times_s[i] = times_s[first] - (double)(first - i) / rate_hz;
    for (size_t i = last + 1; i < t->count; i++)
        times_s[i] = times_s[last] + (double)(i - last) / rate_hz;
    return true;
}

int reach_rising_times(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Android tags ordinary video too, with the rate that was asked of the camera, which runs slower in
 * dim light. So a tag under the high speeds counts only in a silent file that plays smoothly. A
 * time lapse is captured too slowly to be smooth. */
static bool plays_at_another_speed(timing stated, double played_hz) {
    const double high_speed_hz = 100, smooth_hz = 23, min_ratio = 1.5;
    const double ratio = stated.capture_hz / played_hz;
    if (stated.capture_hz >= high_speed_hz)
        return ratio >= min_ratio;
    const bool time_lapse = stated.capture_hz < smooth_hz && 1 / ratio >= min_ratio;
    return !stated.has_sound && played_hz >= smooth_hz && (ratio >= min_ratio || time_lapse);
}

/* Undoes slow motion or time lapse. A dropped frame keeps its place. */
static bool restore_real_time(timing stated, double *times_s, size_t count) {
    double *steps_s = av_malloc_array(count - 1, sizeof *steps_s);
    if (!steps_s)
        return false;
    for (size_t i = 1; i < count; i++)
        steps_s[i - 1] = times_s[i] - times_s[i - 1];
    qsort(steps_s, count - 1, sizeof *steps_s, reach_rising_times);
    const double usual_s = steps_s[(count - 1) / 2];
    av_free(steps_s);
    if (!plays_at_another_speed(stated, 1 / usual_s))
        return true;
    double before_s = times_s[0], frames = 0;
    for (size_t i = 0; i < count; i++) {
        frames += i ? fmax(round((times_s[i] - before_s) / usual_s), 1) : 0;
        before_s = times_s[i];
        times_s[i] = frames / stated.capture_hz;
    }
    return true;
}

reach_status reach_timeline_times(const timeline *t, timing stated, double **times_s,
                                  reach_error *error) {
    double *made_s = av_calloc(t->count + 1, sizeof *made_s);
    reach_status status = REACH_OK;
    if (made_s && !space_frames(t, stated, made_s)) {
        reach_error_set(error, "it does not state its frame rate");
        status = REACH_ERROR_UNSTATED;
    } else if (!made_s || (stated.capture_hz > 0 && t->count > 1 &&
                           !restore_real_time(stated, made_s, t->count))) {
        status = reach_media_damage(AVERROR(ENOMEM), error);
    }
    if (status != REACH_OK)
        av_freep((void *)&made_s);
    *times_s = made_s;
    return status;
}
