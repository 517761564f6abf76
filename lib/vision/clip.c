/* Chooses a clip's frames, and collects them. */
#include "vision/clip.h"

#include <math.h>
#include <stdlib.h>

#include "base/clip_settings.h"
#include "base/image.h"
#include "vision/resize.h"

static const double slack_s = 1e-3; /* some containers round times to the millisecond */

size_t reach_first_from(const double *times_s, range frames, double time_s) {
    while (frames.count) {
        const size_t half = frames.count / 2, middle = frames.first + half;
        frames = times_s[middle] < time_s ? (range){middle + 1, frames.count - half - 1}
                                          : (range){frames.first, half};
    }
    return frames.first;
}

/* The earliest of the frames that are nearest. */
static size_t nearest(const double *times_s, range frames, double time_s) {
    const size_t after = reach_first_from(times_s, frames, time_s);
    if (after == frames.first || (after < frames.first + frames.count &&
                                  times_s[after] - time_s < time_s - times_s[after - 1]))
        return after;
    return reach_first_from(times_s, frames, times_s[after - 1]);
}

/* Whether each frame is within half an interval of where an even spacing would put it. */
static bool is_steady(const double *times_s, size_t count) {
    const double interval_s = (times_s[count - 1] - times_s[0]) / (double)(count - 1);
    for (size_t i = 1; i < count; i++)
        if (fabs(times_s[i] - times_s[0] - (double)i * interval_s) >= interval_s / 2)
            return false;
    return true;
}

static size_t on_screen(const double *times_s, size_t count, double elapsed_s) {
    return reach_first_from(times_s, (range){1, count - 1}, times_s[0] + elapsed_s + slack_s) - 1;
}

/* The last frame lasts as long as the one before it, unless that one was held. At a steady rate,
 * counting frames is exact, where rounded times would break ties at random. */
static size_t middle_of_segment(const double *times_s, size_t count, bool steady, size_t segment,
                                size_t segments) {
    if (steady)
        return (2 * segment + 1) * count / (2 * segments);
    const double span_s = times_s[count - 1] - times_s[0];
    const double last_s =
        fmin(times_s[count - 1] - times_s[count - 2], span_s / (double)(count - 1));
    return on_screen(times_s, count,
                     (span_s + last_s) * ((double)segment + 0.5) / (double)segments);
}

static size_t shown_at(const reach_clip_settings *s, const double *times_s, size_t count,
                       bool steady, size_t step) {
    if (!s->runs)
        return middle_of_segment(times_s, count, steady, step, s->frames);
    const double duration_s =
        (times_s[count - 1] - times_s[0]) * (double)count / (double)(count - 1);
    const size_t ticks =
        s->run_rate_hz > 0 ? (size_t)fmin(fmax((duration_s + slack_s) * s->run_rate_hz, 1), 0x1p40)
                           : count;
    const size_t start =
        (2 * (step / s->frames) + 1) * (ticks - min_size(ticks, s->frames)) / (2 * s->runs);
    const size_t tick = (start + step % s->frames) % ticks;
    return s->run_rate_hz > 0 ? on_screen(times_s, count, (double)tick / s->run_rate_hz) : tick;
}

size_t reach_clip_frame_index(const reach_clip_settings *settings, const double *times_s,
                              size_t frame_count, size_t step) {
    return shown_at(settings, times_s, frame_count, is_steady(times_s, frame_count), step);
}

static void pick_frames(reach_clip *clip, const double *times_s) {
    const size_t count = clip->frame_count;
    const double interval_s = clip->settings.flow_interval_s, end_s = times_s[count - 1];
    const range all = {0, count}, before_end = {0, reach_first_from(times_s, all, end_s)};
    const size_t last_start = nearest(times_s, before_end, end_s - interval_s);
    const bool steady = is_steady(times_s, count);
    for (size_t i = 0; i < clip->pick_count; i++) {
        const size_t shown = shown_at(&clip->settings, times_s, count, steady, i);
        const size_t first = min_size(shown, last_start);
        const size_t later = reach_first_from(times_s, all, nextafter(times_s[first], INFINITY));
        const size_t second =
            nearest(times_s, (range){later, count - later}, times_s[first] + interval_s);
        clip->picks[i] = clip->settings.flow_channels
                             ? (pick){shown, first, second, times_s[second] - times_s[first]}
                             : (pick){shown, shown, shown};
    }
}

static int rising(const void *a, const void *b) {
    const size_t x = *(const size_t *)a, y = *(const size_t *)b;
    return (x > y) - (x < y);
}

static void list_kept(reach_clip *clip) {
    const size_t steps = clip->pick_count;
    for (size_t i = 0; i < steps; i++) {
        clip->kept[3 * i] = clip->picks[i].shown;
        clip->kept[3 * i + 1] = clip->picks[i].first;
        clip->kept[3 * i + 2] = clip->picks[i].second;
    }
    qsort(clip->kept, 3 * steps, sizeof *clip->kept, rising);
    for (size_t i = 0; i < 3 * steps; i++)
        if (!i || clip->kept[i] != clip->kept[clip->kept_count - 1])
            clip->kept[clip->kept_count++] = clip->kept[i];
}

reach_status reach_check_times(const double *times_s, size_t count, reach_error *error) {
    if (count < 2 || count > REACH_MAX_FRAMES)
        return FAIL(error, REACH_ERROR_DATA, "it has %zu frame%s, and a video needs 2 to %d", count,
                    count == 1 ? "" : "s", REACH_MAX_FRAMES);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(times_s[i]) || (i && times_s[i] < times_s[i - 1]))
            return FAIL(error, REACH_ERROR_DATA,
                        "the time of frame %zu is not finite, or is before the last one's", i);
    if (times_s[0] == times_s[count - 1])
        return FAIL(error, REACH_ERROR_DATA, "all frames have the same time");
    return REACH_OK;
}

static size_t frame_bytes(const reach_clip *clip) {
    return 3 * clip->settings.size * clip->settings.size;
}

reach_status reach_clip_create(reach_context *context, const reach_clip_settings *settings,
                               const double *times_s, size_t frame_count, reach_clip **clip,
                               reach_error *error) {
    *clip = NULL;
    TRY(reach_check_clip_settings(settings, error));
    TRY(reach_check_times(times_s, frame_count, error));
    reach_clip *made = reach_allocate(context, 1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    const size_t steps = settings->frames * max_size(settings->runs, 1);
    *made = (reach_clip){context,
                         *settings,
                         frame_count,
                         .picks = reach_allocate(context, steps, sizeof(pick)),
                         .pick_count = steps,
                         .kept = reach_allocate(context, 3 * steps, sizeof(size_t))};
    if (made->picks && made->kept) {
        pick_frames(made, times_s);
        list_kept(made);
        made->pixels = reach_allocate(context, made->kept_count, frame_bytes(made));
    }
    if (!made->pixels) {
        reach_clip_destroy(made);
        return OUT_OF_MEMORY(error);
    }
    *clip = made;
    return REACH_OK;
}

void reach_clip_destroy(reach_clip *clip) {
    if (!clip)
        return;
    reach_free(clip->context, clip->picks);
    reach_free(clip->context, clip->kept);
    reach_free(clip->context, clip->pixels);
    reach_free(clip->context, clip);
}

reach_image reach_clip_image(const reach_clip *clip, size_t index) {
    const size_t *found = bsearch(&index, clip->kept, clip->kept_count, sizeof index, rising);
    return (reach_image){found ? clip->pixels + (found - clip->kept) * frame_bytes(clip) : NULL,
                         clip->settings.size, clip->settings.size, 0};
}

bool reach_clip_wants(const reach_clip *clip, size_t index) {
    return reach_clip_image(clip, index).pixels != NULL;
}

reach_status reach_clip_fit(const reach_clip *clip, const reach_image *frame,
                            const reach_image *kept, reach_error *error) {
    TRY(check_image(frame, error));
    const size_t size = clip->settings.size, side = min_size(frame->width, frame->height);
    switch (clip->settings.framing) {
    case REACH_FRAMING_CENTRE:
        return reach_resize_and_crop(clip->context, frame, size * frame->width / side,
                                     size * frame->height / side, true, kept, error);
    case REACH_FRAMING_TORCHVISION:
        return reach_resize_and_crop(clip->context, frame, size * 171 / 112, size * 128 / 112,
                                     false, kept, error);
    default: return reach_image_resize(clip->context, frame, kept, error);
    }
}

reach_status reach_clip_push(reach_clip *clip, const reach_image *frame, reach_error *error) {
    if (clip->supplied == clip->frame_count)
        return FAIL(error, REACH_ERROR_ARGUMENT, "only %zu frames were declared",
                    clip->frame_count);
    const reach_image kept = reach_clip_image(clip, clip->supplied);
    if (kept.pixels && !frame)
        return FAIL(error, REACH_ERROR_ARGUMENT, "the clip needs frame %zu", clip->supplied);
    if (kept.pixels)
        TRY(reach_clip_fit(clip, frame, &kept, error));
    clip->supplied++;
    return REACH_OK;
}
