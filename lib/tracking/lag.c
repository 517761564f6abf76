/* A ray's angle around the baseline names its epipolar plane, so two cameras in step see the same
 * angle. That leaves two signals for each keypoint to be brought into line. Each keypoint's mean
 * difference is left out: errors of the calibration and of the estimator are nearly constant, and
 * would otherwise pass for a lag of several frames. */
#include "tracking/lag.h"

enum { MAX_SAMPLES = 1024, SCAN_RATE_HZ = 15, SCAN_STEPS = MAX_LAG_S * SCAN_RATE_HZ };
enum { MAX_MINIMA = 3, MAX_ITERATIONS = 12, MAX_WINDOWS = 4 };

/* A mismatch is the part of the movement that the two signals do not share: near 0 when they are in
 * step, and 0.7 for unrelated noise. Another explanation must lower it by the factor `better`. */
static const double max_mismatch = 0.4, better = 0.6;
static const double close_match = 0.04;   /* so close that any other lag could gain nothing */
static const double correlation_s = 0.25; /* for which an estimator's errors last */
/* The part of an estimator's lasting errors that may follow the movement, and so never averages
 * out. */
static const double systematic = 0.2;
static const double smoothing_s = 0.05; /* to either side */
static const double min_lever = 3;      /* in tolerances: near the baseline, the angle is noise */
static const double min_drift_s = 0.06; /* over a recording, that does harm */

typedef struct reading {
    float angles[MAX_MOVERS], speeds[MAX_MOVERS]; /* NaN if unseen */
} reading;

typedef struct series {
    const rig_view *view;
    double start_s, first_s, last_s; /* on the shared clock */
    double tolerance;                /* in radians */
    reading *readings;               /* for each detection */
    double spreads[MAX_MOVERS];      /* the mean distance of each angle from its mean */
} series;

/* The second signal shows at time t what the first does at t + lag + (pace - 1) (t - middle). */
typedef struct warp {
    double lag_s, pace, sd_s, mismatch;
} warp;

typedef struct comparison {
    series a, b;
    size_t count; /* of movers */
    double middle_s, interval_s;
    double from_s, to_s; /* the part of the first signal that is compared */
    /* An angle times its lever is a distance in the pictures, in tolerances. */
    double levers[MAX_MOVERS];
    /* The readings that go together under a warp. */
    size_t sample_count;
    double times_s[MAX_SAMPLES];
    reading pairs[MAX_SAMPLES][2];
} comparison;

static float median_of_three(float a, float b, float c) {
    return (a < b) == (b < c) ? b : (b < a) == (a < c) ? a : c;
}

/* Puts one keypoint's angles in `raw`, from the plane that holds `towards`. Returns its mean lever.
 */
static double measure_angles(const series *s, size_t keypoint, reach_point baseline,
                             reach_point towards, float *raw) {
    const size_t count = subject_of(s->view)->times_s.count,
                 stride = s->view->recording.skeleton->count;
    const reach_point across = unit(cross(baseline, towards)), along = cross(across, baseline);
    double levers = 0, seen = 0;
    for (size_t i = 0; i < count; i++) {
        const reach_point u = s->view->directions[i * stride + keypoint];
        const double x = dot(u, along), y = dot(u, across),
                     lever = sqrt(x * x + y * y) / s->tolerance;
        raw[i] = lever > min_lever && x > 0 ? atanf((float)(y / x)) : NAN;
        levers += isnan(raw[i]) ? 0 : lever;
        seen += !isnan(raw[i]);
    }
    return levers / seen;
}

/* Whether the detections from i - radius to i + radius are there, with no gap between them. */
static bool is_unbroken(const series *s, size_t i, size_t radius) {
    const trace *t = subject_of(s->view);
    return i >= radius && i + radius < t->times_s.count &&
           t->times_s.items[i + radius] - t->times_s.items[i - radius] <
               (2 * (double)radius + 1.2) * s->view->recording.interval_s;
}

/* A median removes an error that lasts one frame, and a mean then lessens the jitter. Both are
 * symmetric, and so delay nothing. It spoils `raw`. */
static void smooth_angles(series *s, size_t k, float *raw) {
    const double *times_s = subject_of(s->view)->times_s.items;
    const size_t count = subject_of(s->view)->times_s.count,
                 radius = (size_t)fmin(smoothing_s / s->view->recording.interval_s, 8);
    float before = NAN;
    for (size_t i = 0; i < count; i++) {
        const float now = raw[i];
        if (is_unbroken(s, i, 1) && !isnan(before + now + raw[i + 1]))
            raw[i] = median_of_three(before, now, raw[i + 1]);
        before = now;
    }
    double sum = 0, seen = 0, spread = 0;
    for (size_t i = 0; i < count; i++) {
        float mean = is_unbroken(s, i, radius) ? 0 : NAN;
        for (size_t j = i - radius; !isnan(mean) && j <= i + radius; j++)
            mean += raw[j] / (float)(2 * radius + 1);
        s->readings[i].angles[k] = isnan(mean) ? raw[i] : mean;
        sum += isnan(raw[i]) ? 0 : raw[i];
        seen += !isnan(raw[i]);
    }
    for (size_t i = 0, step = radius + 1; i < count; i++) {
        reading *at = &s->readings[i];
        at->speeds[k] = is_unbroken(s, i, step) ? (at[step].angles[k] - (at - step)->angles[k]) /
                                                      (float)(times_s[i + step] - times_s[i - step])
                                                : NAN;
        spread += isnan(raw[i]) ? 0 : fabs(at->angles[k] - sum / seen);
    }
    s->spreads[k] = spread / (double)count;
}

/* Pairs the first signal's readings, at up to `rate_hz`, with the second's at the same moments. */
static void pair_readings(comparison *c, warp w, double rate_hz) {
    const trace *a = subject_of(c->a.view), *b = subject_of(c->b.view);
    const size_t stride = max_size(divide_up(a->times_s.count, MAX_SAMPLES),
                                   (size_t)fmin(1 / (rate_hz * c->interval_s), 16));
    c->sample_count = 0;
    for (size_t i = 0; i < a->times_s.count; i += stride) {
        const double own_s = a->times_s.items[i] + c->a.start_s,
                     time_s = c->middle_s + (own_s - c->middle_s - w.lag_s) / w.pace;
        trace_position at;
        if (own_s < c->from_s || own_s > c->to_s || time_s < c->b.first_s - c->interval_s ||
            time_s > c->b.last_s + c->interval_s ||
            !reach_trace_find(&c->b.view->recording, b, time_s - c->b.start_s, &at))
            continue;
        const reading *before = &c->b.readings[at.before], *after = &c->b.readings[at.after];
        reading *pair = c->pairs[c->sample_count];
        const float part = (float)at.part, pace = (float)w.pace;
        pair[0] = c->a.readings[i];
        for (size_t k = 0; k < MAX_MOVERS; k++) {
            pair[1].angles[k] = before->angles[k] + part * (after->angles[k] - before->angles[k]);
            pair[1].speeds[k] =
                (before->speeds[k] + part * (after->speeds[k] - before->speeds[k])) / pace;
        }
        c->times_s[c->sample_count++] = time_s - c->middle_s;
    }
}

/* By a mask: with a condition, the compiler would not compute a value that might be dropped. */
static inline float only_if(bool wanted, float value) {
    union {
        float value;
        uint32_t bits;
    } cast = {.value = value};
    cast.bits &= -(uint32_t)wanted;
    return cast.value;
}

/* Each keypoint in the paired readings, summed about its means. */
typedef struct deviations {
    float counts[MAX_MOVERS], biases[MAX_MOVERS]; /* the mean difference of the angles */
    float differences[MAX_MOVERS], movements[MAX_MOVERS];
} deviations;

/* The inner loops have no branches, so that they are vectorised. */
static deviations deviations_of(const comparison *c) {
    float a[MAX_MOVERS] = {0}, b[MAX_MOVERS] = {0};
    deviations d = {.counts = {0}};
    for (size_t i = 0; i < c->sample_count; i++)
        for (size_t k = 0; k < MAX_MOVERS; k++) {
            const float u = c->pairs[i][0].angles[k], v = c->pairs[i][1].angles[k];
            const bool seen = !isunordered(u, v);
            a[k] += only_if(seen, u);
            b[k] += only_if(seen, v);
            d.counts[k] += only_if(seen, 1);
        }
    for (size_t k = 0; k < MAX_MOVERS; k++) {
        a[k] /= d.counts[k];
        b[k] /= d.counts[k];
        d.biases[k] = a[k] - b[k];
    }
    for (size_t i = 0; i < c->sample_count; i++)
        for (size_t k = 0; k < MAX_MOVERS; k++) {
            const float u = c->pairs[i][0].angles[k] - a[k], v = c->pairs[i][1].angles[k] - b[k];
            const bool seen = !isunordered(u, v);
            d.differences[k] += only_if(seen, fabsf(u - v));
            d.movements[k] += only_if(seen, fabsf(u) + fabsf(v));
        }
    return d;
}

/* Each keypoint counts by how much both views see it move. 1 if the signals hardly overlap. */
static double mismatch(comparison *c, warp w, double rate_hz) {
    pair_readings(c, w, rate_hz);
    const double shorter_s = fmin(c->to_s - c->from_s, (c->b.last_s - c->b.first_s) * w.pace);
    if (c->sample_count < 3 ||
        (c->times_s[c->sample_count - 1] - c->times_s[0]) * w.pace < 0.4 * shorter_s)
        return 1;
    const deviations d = deviations_of(c);
    double difference = 0, movement = 0;
    for (size_t k = 0; k < c->count; k++) {
        const double weight = fmin(c->a.spreads[k], c->b.spreads[k]) * c->levers[k] * c->levers[k];
        difference += weight * d.differences[k];
        movement += weight * d.movements[k];
    }
    return movement > 0 ? difference / movement : 1;
}

/* Normal equations for a change of the lag and of the pace. */
typedef struct regression {
    double matrix[2][2], right[2];
    /* matrix[0][0] with one view's speed times the other's. Their noise is independent, so jitter
     * does not count as movement. */
    double information;
    /* The variance of right[0]: from its sums over spans of `correlation_s`, and, since a short
     * movement has few of those, from the jitter that smoothing leaves. */
    double variance, jitter;
    /* Their ratio is the square of the lag that the errors which last could pass for. */
    double lasting, speeds;
} regression;

/* A lag makes the angles differ by the speed times that lag. */
static void add_keypoint(const comparison *c, const deviations *d, size_t k, regression *sums) {
    if (d->counts[k] < 5 || !(c->levers[k] > 0))
        return;
    const double scale = 2 * (d->differences[k] / d->counts[k] + 1e-3 / c->levers[k]);
    double means[3] = {0}, total = 0, span_sum = 0, span_s = c->times_s[0], recent[2] = {0};
    for (int pass = 0; pass < 2; pass++) /* the first finds the weighted means */
        for (size_t i = 0; i < c->sample_count; i++) {
            const reading *pair = c->pairs[i];
            const double t = c->times_s[i], a = pair[0].speeds[k], b = pair[1].speeds[k],
                         e = pair[1].angles[k] - pair[0].angles[k] + d->biases[k],
                         jerk = (a - b) * c->interval_s,
                         weight = 1 / (scale * scale + e * e + jerk * jerk); /* Cauchy's */
            if (isnan(weight))
                continue;
            if (!pass) {
                const double values[3] = {(a + b) / 2, t * (a + b) / 2, e};
                total += weight;
                for (size_t j = 0; j < 3; j++)
                    means[j] += (values[j] - means[j]) * weight / total;
                continue;
            }
            const double u[2] = {a - means[0], t * a - means[1]},
                         v[2] = {b - means[0], t * b - means[1]};
            for (size_t j = 0; j < 2; j++) {
                sums->right[j] += weight * (e - means[2]) * (u[j] + v[j]) / 2;
                for (size_t l = 0; l < 2; l++)
                    sums->matrix[j][l] += weight * (u[j] + v[j]) * (u[l] + v[l]) / 4;
            }
            sums->information += weight * u[0] * v[0];
            sums->jitter += pow(weight * (u[0] + v[0]) / 2 * 0.6 * scale, 2);
            sums->lasting += weight * u[0] * v[0] * (e - means[2]) * recent[0];
            sums->speeds += weight * u[0] * v[0] * u[0] * v[0];
            recent[0] = recent[1];
            recent[1] = e - means[2];
            if (t - span_s >= correlation_s) {
                sums->variance += span_sum * span_sum;
                span_sum = 0;
                span_s = t;
            }
            span_sum += weight * (e - means[2]) * (u[0] + v[0]) / 2;
        }
    sums->variance += span_sum * span_sum;
}

/* By Gauss and Newton. */
static warp refine(comparison *c, warp w, bool with_pace) {
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        regression sums = {0};
        pair_readings(c, w, INFINITY);
        const deviations spread = deviations_of(c);
        for (size_t k = 0; k < c->count; k++)
            add_keypoint(c, &spread, k, &sums);
        const double a = sums.matrix[0][0], b = with_pace ? sums.matrix[0][1] : 0,
                     d = with_pace ? sums.matrix[1][1] : 1, determinant = a * d - b * b;
        if (!(sums.information > 0 && determinant > 0))
            return (warp){.lag_s = w.lag_s, .pace = w.pace, .sd_s = INFINITY, .mismatch = 1};
        const double step_s = (d * sums.right[0] - b * sums.right[1]) / determinant,
                     faster = with_pace ? (a * sums.right[1] - b * sums.right[0]) / determinant : 0;
        w.lag_s += fmax(fmin(step_s, 0.2), -0.2);
        w.pace *= exp(fmax(fmin(faster / w.pace, 0.2), -0.2));
        const double smoothed = 2 * smoothing_s / c->interval_s + 1;
        w.sd_s = sqrt(fmax(sums.variance, smoothed * sums.jitter) / pow(sums.information, 2) +
                      systematic * systematic * fmax(sums.lasting / sums.speeds, 0));
        if (fabs(step_s) < 0.02 * c->interval_s && fabs(faster) < 1e-3)
            break;
    }
    w.mismatch = mismatch(c, w, INFINITY);
    return w;
}

/* The lag nearest to the guess, unless another is clearly better: a repeated movement fits at many.
 */
static warp best_lag(comparison *c, warp guess) {
    warp best = refine(c, guess, false);
    if (best.mismatch < close_match)
        return best;
    double scan[2 * SCAN_STEPS + 1];
    for (int i = 0; i <= 2 * SCAN_STEPS; i++)
        scan[i] = mismatch(c,
                           (warp){.lag_s = guess.lag_s + (double)(i - SCAN_STEPS) / SCAN_RATE_HZ,
                                  .pace = guess.pace},
                           SCAN_RATE_HZ);
    for (int tried = 0; tried < MAX_MINIMA; tried++) {
        int least = 0;
        for (int i = 1; i <= 2 * SCAN_STEPS; i++)
            least = scan[i] < scan[least] ? i : least;
        if (scan[least] > fmin(best.mismatch, max_mismatch) + 0.1)
            break;
        const double lag_s = guess.lag_s + (double)(least - SCAN_STEPS) / SCAN_RATE_HZ;
        if (fabs(lag_s - best.lag_s) > 1.0 / SCAN_RATE_HZ) {
            const warp w = refine(c, (warp){.lag_s = lag_s, .pace = guess.pace}, false);
            if (w.mismatch <
                best.mismatch * (fabs(w.lag_s - guess.lag_s) > fabs(best.lag_s - guess.lag_s)
                                     ? better
                                     : 1 / better))
                best = w;
        }
        /* The slopes down to this minimum are no others. */
        int from = least, to = least;
        while (from > 0 && scan[from - 1] >= scan[from])
            from--;
        while (to < 2 * SCAN_STEPS && scan[to + 1] >= scan[to])
            to++;
        while (from <= to)
            scan[from++] = INFINITY;
    }
    return best;
}

/* From the best lag, and from the guess that the two recordings cover the same time. */
static double find_pace(comparison *c, warp best) {
    const recording *a = &c->a.view->recording, *b = &c->b.view->recording;
    const double span_s = a->last_s - a->first_s, ratio = span_s / (b->last_s - b->first_s);
    warp w = refine(c, best, true);
    if (fabs(log(ratio)) > 0.03 && fabs(log(ratio)) < 3) {
        const double lag_s = a->first_s + c->a.start_s - c->middle_s -
                             ratio * (b->first_s + c->b.start_s - c->middle_s);
        const warp whole = refine(c, best_lag(c, (warp){.lag_s = lag_s, .pace = ratio}), true);
        /* The lengths bear it out, so a small gain is enough. */
        if (fabs(log(whole.pace / ratio)) < fabs(log(ratio)) / 3 && fabs(log(ratio)) > 0.15 &&
            whole.mismatch < 0.85 * fmin(best.mismatch, max_mismatch))
            return whole.pace;
        w = whole.mismatch < w.mismatch ? whole : w;
    }
    const bool drifts = fabs(w.pace - 1) * span_s > fmax(min_drift_s, c->interval_s);
    return drifts && w.mismatch < better * fmin(best.mismatch, max_mismatch) - 0.005 ? w.pace : 1;
}

/* Frames that are lost in mid-recording change the lag from there on, which no pace describes. So
 * the lag is found again in parts of the trial. Returns how far apart those lags are, or 0 unless
 * that is beyond doubt and does harm. It leaves the comparison on its last part. */
static double find_slip_s(comparison *c, warp best) {
    static const double min_window_s = 0.75, significance = 3;
    const double first_s = fmax(c->a.first_s, c->b.first_s + best.lag_s),
                 span_s = fmin(c->a.last_s, c->b.last_s + best.lag_s) - first_s;
    const int windows = (int)fmin(span_s / min_window_s, MAX_WINDOWS);
    warp found[MAX_WINDOWS];
    double slip_s = 0;
    for (int i = 0; windows > 1 && i < windows; i++) {
        c->from_s = first_s + span_s * i / windows;
        c->to_s = c->from_s + span_s / windows;
        const warp w = found[i] = refine(c, best, false);
        for (const warp *other = found; other < found + i; other++) {
            const double apart_s = fabs(w.lag_s - other->lag_s);
            if (fmax(w.mismatch, other->mismatch) < better * max_mismatch &&
                apart_s > fmax(min_drift_s, 1.5 * c->interval_s) &&
                apart_s > significance * hypot(w.sd_s, other->sd_s) + min_drift_s / 2)
                slip_s = fmax(slip_s, apart_s);
        }
    }
    return slip_s;
}

/* Here a keypoint counts by how much either view sees it move, so that a frozen view conflicts. */
static bool is_conflict(comparison *c, warp w) {
    double difference = 0, movement = 0, count = 0;
    pair_readings(c, w, SCAN_RATE_HZ);
    const deviations d = deviations_of(c);
    for (size_t k = 0; k < c->count; k++) {
        const double weight = pow(fmax(c->a.spreads[k], c->b.spreads[k]) * c->levers[k], 2);
        difference += weight * c->levers[k] * d.differences[k];
        movement += weight * c->levers[k] * d.movements[k];
        count += weight * d.counts[k];
    }
    return difference > max_mismatch * movement && difference > 0.7 * count;
}

/* Returns the camera's position. */
static reach_point start_series(series *s, const rig *r) {
    const trace *t = subject_of(s->view);
    const reach_camera lens = reach_rig_lens(r, &s->view->recording, s->view->camera);
    s->start_s = start_of(r, s->view);
    s->first_s = t->times_s.items[0] + s->start_s;
    s->last_s = t->times_s.items[t->times_s.count - 1] + s->start_s;
    s->tolerance = reach_rig_tolerance_px(r, &lens, t) / lens.focal.x;
    return reach_camera_position(&lens);
}

/* `scratch` has room for a value for each detection of either view. */
static lag compare(comparison *c, const rig *r, const movers *moving, float *scratch) {
    const reach_point from = start_series(&c->a, r),
                      baseline = unit(minus(start_series(&c->b, r), from));
    for (size_t k = 0; k < c->count; k++) {
        reach_point towards = {0};
        for (size_t i = moving->keypoints[k]; i < subject_of(c->a.view)->keypoints.count;
             i += r->skeleton->count)
            towards = is_seen(c->a.view->directions[i]) ? plus(towards, c->a.view->directions[i])
                                                        : towards;
        const double a = measure_angles(&c->a, moving->keypoints[k], baseline, towards, scratch);
        smooth_angles(&c->a, k, scratch);
        const double b = measure_angles(&c->b, moving->keypoints[k], baseline, towards, scratch);
        smooth_angles(&c->b, k, scratch);
        c->levers[k] = isnan(a + b) ? 0 : a * b / hypot(a, b);
    }
    c->middle_s = (c->b.first_s + c->b.last_s) / 2;
    c->interval_s = c->a.view->recording.interval_s;
    c->from_s = c->a.first_s;
    c->to_s = c->a.last_s;

    const warp best = best_lag(c, (warp){.pace = 1});
    const bool tells = best.mismatch < max_mismatch;
    lag found = {.lag_s = best.lag_s,
                 .sd_s = tells ? best.sd_s : INFINITY,
                 .pace = find_pace(c, best),
                 .conflict = is_conflict(c, tells ? best : (warp){.pace = 1})};
    found.slip_s = tells ? find_slip_s(c, best) : 0;
    return found;
}

reach_status reach_find_lag(const rig *r, const rig_view *first, const rig_view *second,
                            const movers *moving, lag *found, reach_error *error) {
    const size_t a = subject_of(first)->times_s.count, b = subject_of(second)->times_s.count;
    *found = (lag){.sd_s = INFINITY, .pace = 1};
    if (!a || !b)
        return REACH_OK;
    comparison *c = reach_allocate_zeroed(r->context, 1,
                                          sizeof *c + (a + b) * (sizeof(reading) + sizeof(float)));
    if (!c)
        return OUT_OF_MEMORY(error);
    c->a = (series){.view = first, .readings = (reading *)(c + 1)};
    c->b = (series){.view = second, .readings = c->a.readings + a};
    c->count = moving->count;
    *found = compare(c, r, moving, (float *)(c->b.readings + b));
    reach_free(r->context, c);
    return REACH_OK;
}
