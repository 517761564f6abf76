#include "formats/motion/timing.h"

#include "base/fit.h"
#include "base/memory.h"
#include "formats/motion/trc.h"

/* A time this near to a frame's, in frames, is on it. */
static const double on_frame = 0.02;

/* The last decimal place that the times use: 0.01 s at the coarsest. */
static double resolution_s(const timing *t) {
    double per_second = 100;
    for (size_t i = 0; i < t->count; i++) {
        const double time_s = t->rows[i].time_s;
        while (per_second < 1e6 && fabs(time_s * per_second - rint(time_s * per_second)) > 1e-4)
            per_second *= 10;
    }
    return 1 / per_second;
}

/* The mean of the steps from row to row, less those that skip a frame. */
static double usual_step_s(const timing *t, double *scratch) {
    const size_t steps = t->count - 1;
    for (size_t i = 0; i < steps; i++)
        scratch[i] = t->rows[i + 1].time_s - t->rows[i].time_s;
    const double median_s = reach_median(scratch, steps);
    double total_s = 0, count = 0;
    for (size_t i = 0; i < steps; i++)
        if (scratch[i] <= 1.6 * median_s) {
            total_s += scratch[i];
            count++;
        }
    return total_s / count;
}

/* Gives each row a frame: by its number, or with a `step_s` by its time. False unless the frames
 * rise, and most of them by one. */
static bool number_rows(const timing *t, double step_s, double *frames) {
    size_t single = 0;
    frames[0] = 0;
    for (size_t i = 1; i < t->count; i++) {
        const timestamp *row = &t->rows[i];
        const double step = step_s > 0 ? rint((row->time_s - row[-1].time_s) / step_s)
                                       : row->number - row[-1].number;
        if (!(step >= 1) || step != floor(step))
            return false;
        frames[i] = frames[i - 1] + step;
        single += step == 1;
    }
    return 2 * single >= t->count - 1;
}

/* By least squares. */
static double fitted_rate_hz(const timing *t, const double *frames) {
    double mean = 0, squares = 0, products = 0;
    for (size_t i = 0; i < t->count; i++)
        mean += frames[i] / (double)t->count;
    for (size_t i = 0; i < t->count; i++) {
        squares += (frames[i] - mean) * (frames[i] - mean);
        products += (frames[i] - mean) * (t->rows[i].time_s - t->rows[0].time_s);
    }
    return squares / products;
}

/* Whether the times differ from those of the frames by no more than their rounding. */
static bool is_steady(const timing *t, const double *frames, double rate_hz) {
    double low = 0, high = 0;
    for (size_t i = 0; i < t->count; i++) {
        const double off = (t->rows[i].time_s - t->rows[0].time_s) * rate_hz - frames[i];
        low = off < low ? off : low;
        high = off > high ? off : high;
    }
    if (!(rate_hz > 0 && isfinite(rate_hz)))
        return false;
    if (high - low <= on_frame)
        return true;
    const double rounding = resolution_s(t) * rate_hz;
    const bool exact = fabs(remainder(1, rounding)) < 1e-9; /* as 100 Hz is, in hundredths */
    return !exact && high - low <= 1.1 * rounding + on_frame;
}

/* Gives each row's place in frames, which is a whole number if the rate is steady. */
static reach_status place_rows(const timing *t, double *frames, double *rate_hz,
                               reach_error *error) {
    *rate_hz = t->stated_hz;
    if (t->count == 1) {
        frames[0] = 0;
        *rate_hz = t->stated_hz > 0 ? t->stated_hz : 1;
        return REACH_OK;
    }
    if (t->stated_hz > 0 &&
        ((number_rows(t, 0, frames) && is_steady(t, frames, *rate_hz)) ||
         (number_rows(t, 1 / *rate_hz, frames) && is_steady(t, frames, *rate_hz))))
        return REACH_OK;

    const double step_s = usual_step_s(t, frames);
    for (int by_time = 0; by_time < 2; by_time++)
        if (number_rows(t, by_time ? step_s : 0, frames)) {
            *rate_hz = fitted_rate_hz(t, frames);
            if (is_steady(t, frames, *rate_hz))
                return REACH_OK;
        }

    *rate_hz = 1 / step_s;
    for (size_t i = 0; i < t->count; i++) {
        if (i && t->rows[i].time_s <= t->rows[i - 1].time_s)
            return FAIL(error, REACH_ERROR_DATA, "line %zu needs a time above the one before",
                        t->rows[i].line);
        const double at = (t->rows[i].time_s - t->rows[0].time_s) / step_s;
        frames[i] = fabs(at - rint(at)) < 1e-6 ? rint(at) : at;
    }
    return REACH_OK;
}

/* A row on a frame is copied. Other frames lie on the line between two rows, unless those are far
 * apart, or are both on frames: then rows are missing, which is a gap. */
static void resample(const reach_trc *rows, const double *frames, const reach_trc *to) {
    const double max_step = fmax(1 + REACH_MAX_GAP_S * to->rate_hz, 1.6);
    for (size_t frame = 0, row = 0; frame < to->frame_count; frame++) {
        while (row + 1 < rows->frame_count && frames[row + 1] <= (double)frame)
            row++;
        const size_t next = row + (frames[row] < (double)frame && row + 1 < rows->frame_count);
        const double step = frames[next] - frames[row];
        if (step > max_step ||
            (step > 0 && frames[row] == floor(frames[row]) && step == floor(step)))
            continue;
        const double part = step > 0 ? ((double)frame - frames[row]) / step : 0;
        for (size_t marker = 0; marker < to->marker_count; marker++)
            *trc_point(to, frame, marker) =
                between(*trc_point(rows, row, marker), *trc_point(rows, next, marker), part);
    }
}

static reach_status refuse_longest_step(const timing *t, reach_error *error) {
    const timestamp *worst = &t->rows[t->count - 1];
    for (const timestamp *row = t->rows + 1; row < t->rows + t->count; row++)
        if (row->time_s - row[-1].time_s > worst->time_s - worst[-1].time_s)
            worst = row;
    return FAIL(error, REACH_ERROR_DATA,
                "line %zu: the time leaps from %g to %g s, which leaves nearly all frames missing",
                worst->line, worst[-1].time_s, worst->time_s);
}

static reach_status apply(reach_context *context, const timing *t, double *frames, reach_trc *trc,
                          reach_error *error) {
    double rate_hz;
    TRY(place_rows(t, frames, &rate_hz, error));
    if (t->count > 3 && rate_hz < 1.01 && !(t->stated_hz > 0 && t->stated_hz < 10 * rate_hz))
        return FAIL(error, REACH_ERROR_DATA,
                    "its rows are %g apart in Time, which does not fit DataRate; Time must be in "
                    "seconds, not milliseconds or frames",
                    1 / rate_hz);
    const double frame_count = floor(frames[t->count - 1]) + 1;
    if (t->count > 1 && !(frame_count * (double)trc->marker_count <= (double)t->max_points))
        return refuse_longest_step(t, error);

    bool in_place = true;
    for (size_t i = 0; i < t->count; i++)
        in_place &= frames[i] == (double)i;
    if (in_place) {
        TRY(reach_check_trc_size(trc->marker_count, trc->frame_count, rate_hz, error));
    } else {
        reach_trc steady;
        TRY(reach_trc_create(context, (const char *const *)trc->names, trc->marker_count,
                             (size_t)frame_count, rate_hz, &steady, error));
        resample(trc, frames, &steady);
        reach_trc_free(context, trc);
        *trc = steady;
    }
    trc->rate_hz = rate_hz;
    trc->first_s = t->rows[0].time_s;
    return REACH_OK;
}

reach_status reach_apply_timing(reach_context *context, const timing *t, reach_trc *trc,
                                reach_error *error) {
    double *frames = reach_allocate(context, t->count, sizeof *frames);
    const reach_status status =
        frames ? apply(context, t, frames, trc, error) : OUT_OF_MEMORY(error);
    reach_free(context, frames);
    return status;
}
