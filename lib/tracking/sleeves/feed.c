#include "tracking/sleeves/feed.h"

#include "base/fit.h"

/* Containers round their times, and cameras drop frames. So the usual interval only serves to count
 * the intervals. */
static reach_status find_rate(const reach_context *context, const reach_source *source,
                              double *rate_hz, reach_error *error) {
    const size_t count = source->frame_count - 1;
    const double *times_s = source->times_s;
    double *intervals_s = reach_allocate(context, count, sizeof *intervals_s), steps = 0;
    if (!intervals_s)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        intervals_s[i] = times_s[i + 1] - times_s[i];
    const double usual_s = reach_median(intervals_s, count);
    for (size_t i = 0; i < count; i++)
        steps += round(intervals_s[i] / usual_s);
    reach_free(context, intervals_s);
    *rate_hz = steps / (times_s[count] - times_s[0]);
    return *rate_hz > 0 && isfinite(*rate_hz)
               ? REACH_OK
               : FAIL(error, REACH_ERROR_DATA, "%s: its frames' times do not rise", source->name);
}

reach_status reach_share_times(const reach_context *context, const feed *feeds, size_t count,
                               double *rate_hz, size_t *frames, reach_error *error) {
    double last_s = -INFINITY, second_last_s = -INFINITY;
    *rate_hz = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const reach_source *source = feeds[i].source;
        if (source->frame_count < 2)
            return FAIL(error, REACH_ERROR_DATA, "%s: it has under two frames", source->name);
        double own_hz;
        TRY(find_rate(context, source, &own_hz, error));
        *rate_hz = fmin(*rate_hz, own_hz);
        const double end_s =
            source->times_s[source->frame_count - 1] - source->times_s[0] - feeds[i].lead_s;
        if (end_s < 0)
            return FAIL(error, REACH_ERROR_DATA, "%s: it ends before the last camera starts",
                        source->name);
        second_last_s = fmax(second_last_s, fmin(last_s, end_s));
        last_s = fmax(last_s, end_s);
    }
    /* Times rounded to a millisecond would otherwise make 30 Hz into 30.0015. */
    if (fabs(*rate_hz - round(*rate_hz)) * last_s < 0.001 * *rate_hz && *rate_hz >= 1)
        *rate_hz = round(*rate_hz);
    if (second_last_s * *rate_hz >= REACH_MAX_FRAMES)
        return FAIL(error, REACH_ERROR_DATA, "the trial has more than %d frames", REACH_MAX_FRAMES);
    *frames = (size_t)lround(second_last_s * *rate_hz) + 1;
    return REACH_OK;
}

size_t reach_feed_find(const feed *f, size_t first, size_t shared, double rate_hz) {
    const size_t count = f->source->frame_count;
    const double *times_s = f->source->times_s,
                 wanted_s = times_s[0] + f->lead_s + (double)shared / rate_hz;
    /* A tie goes the same way in every frame, whatever the rounding. */
    while (first + 1 < count && times_s[first + 1] - wanted_s < wanted_s - times_s[first] - 1e-6)
        first++;
    return first < count && fabs(times_s[first] - wanted_s) < 0.55 / rate_hz ? first : SIZE_MAX;
}

reach_status reach_feed_read(feed *f, reach_image image, reach_error *error) {
    reach_frame frame = {image};
    size_t count = 1;
    TRY(f->source->read(f->source, &frame, &count, error));
    f->unexpected |= !count || frame.time_s != f->source->times_s[f->next];
    f->next++;
    return REACH_OK;
}

reach_status reach_feed_restart(const reach_context *context, feed *f, reach_error *error) {
    for (size_t count = 1; count;) {
        TRY(reach_progress(context, REACH_STAGE_FRAMES, 0, error));
        TRY(f->source->read(f->source, &(reach_frame){0}, &count, error));
    }
    *f = (feed){f->source, f->lead_s};
    return f->source->rewind(f->source, error);
}
