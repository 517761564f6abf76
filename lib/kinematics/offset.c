/* Finds the time offset between two recordings of one movement. Their velocities are correlated at
 * every lag, by FFT; one lag is chosen, and then refined and checked between samples. A lag is in
 * samples: the measured sample i goes with the reference's i + lag. */
#include "kinematics/arm.h"
#include "kinematics/fft.h"
#include "kinematics/velocities.h"
#include "reach/agreement.h"

enum { PARTS = 3, GOLDEN_STEPS = 24 };

/* Smoothing this wide passes what is under about 2 Hz. */
static const double min_radius_s = 0.25, min_radius_frames = 2.5;
/* Mismatches under the first are all alike; over the second, the movements are not the same. */
static const double mismatch_floor = 0.002, max_mismatch = 0.25;
/* A lag is a rival if its cost is under this many times the best. */
static const double rival_ratio = 2;
/* The movement in common that a lag needs, and that from which a good fit is no accident. */
static const double min_shared_s = 0.75, ample_shared_s = 3;
/* The offset must be known this well, and hold this well throughout. */
static const double tolerance_s = 0.05;
/* Seven channels that each change about four times a second. */
static const double errors_per_s = 30;
/* The chi-square of three standard errors: for one lag, and for the two more that PARTS allow. */
static const double significant = 9, significant_for_parts = 11.8;

/* Sums over the samples that both recordings have. */
typedef struct moments {
    double cross[3][3]; /* the measured axis times the reference's, for elbow and wrist */
    double extension, measured, reference, moving_count;
} moments;

/* The sum of the singular values, which is the largest trace that any rotation or mirroring of one
 * system's axes gives the matrix. That sum s solves s^2 = a + 2 sqrt(b + 2 s |det|), where a and b
 * sum the squared entries and the squared cofactors. */
static double nuclear_norm(const double m[3][3]) {
    reach_point rows[3];
    for (size_t i = 0; i < 3; i++)
        rows[i] = (reach_point){.x = m[i][0], .y = m[i][1], .z = m[i][2]};
    double a = 0, b = 0, sum = 0;
    for (size_t i = 0; i < 3; i++) {
        const reach_point cofactors = cross(rows[i], rows[(i + 1) % 3]);
        a += dot(rows[i], rows[i]);
        b += dot(cofactors, cofactors);
    }
    const double determinant = fabs(dot(rows[0], cross(rows[1], rows[2])));
    for (double before = -1; sum - before > 1e-12 * sum;) {
        before = sum;
        sum = sqrt(a + 2 * sqrt(b + 2 * sum * determinant));
    }
    return sum;
}

/* One less the correlation: 0 for the same movement, in any axes and at any scale. */
static double mismatch_of(const moments *m) {
    const double size = sqrt(m->measured * m->reference);
    return size > 0 ? fmax(1 - (nuclear_norm(m->cross) + m->extension) / size, 0) : 1;
}

/* The moments at every lag. */

enum { ENERGY = VELOCITY_CHANNELS, SEEN, MOVING, SIGNALS };

static double signal_of(const velocity *v, size_t signal) {
    return signal < ENERGY    ? v->activity * v->channels[signal]
           : signal == ENERGY ? v->activity * v->activity * squared_speed(v->channels)
           : signal == SEEN   ? v->seen
                              : v->activity > 0;
}

typedef struct correlator {
    const velocities *a, *b;
    size_t size, lag_count;
    double complex *twiddles, *spectra[2][SIGNALS], *work;
    moments *at; /* the first is for the lag 1 - a->count */
} correlator;

static void transform_signals(const correlator *c, size_t side) {
    const velocities *v = side ? c->b : c->a;
    const size_t shift = side ? c->a->count - 1 : 0; /* so that no lag wraps around */
    for (size_t signal = 0; signal < SIGNALS; signal++) {
        double complex *x = c->spectra[side][signal];
        for (size_t i = 0; i < v->count; i++)
            x[shift + i] = signal_of(&v->samples[i], signal);
        reach_fft(x, c->size, c->twiddles);
    }
}

/* Sets one member of every lag's moments, given as that of the first lag. */
static void correlate(const correlator *c, size_t ours, size_t theirs, double *member) {
    double complex *const *a = c->spectra[0], *const *b = c->spectra[1];
    for (size_t k = 0; k < c->size; k++)
        c->work[k] = conj(a[ours][k]) * b[theirs][k];
    for (size_t k = 0; ours < WRIST_XYZ && k < c->size; k++)
        c->work[k] += conj(a[WRIST_XYZ + ours][k]) * b[WRIST_XYZ + theirs][k];
    reach_inverse_fft(c->work, c->size, c->twiddles);
    for (size_t k = 0; k < c->lag_count; k++)
        *(double *)((char *)member + k * sizeof(moments)) = creal(c->work[k]) / (double)c->size;
}

/* The caller frees the result, which is NULL if memory runs out. */
static moments *moments_by_lag(const reach_context *context, const velocities *a,
                               const velocities *b) {
    correlator c = {.a = a, .b = b, .size = 1, .lag_count = a->count + b->count - 1};
    while (c.size < c.lag_count)
        c.size *= 2;
    c.twiddles = reach_allocate_zeroed(context, c.size, sizeof(double complex[2 * SIGNALS + 2]));
    c.at = c.twiddles ? reach_allocate(context, c.lag_count, sizeof *c.at) : NULL;
    if (c.at) {
        reach_fft_twiddles(c.twiddles, c.size);
        c.work = c.twiddles + c.size;
        for (size_t side = 0; side < 2; side++) {
            for (size_t signal = 0; signal < SIGNALS; signal++)
                c.spectra[side][signal] = c.work + (1 + side * SIGNALS + signal) * c.size;
            transform_signals(&c, side);
        }
        for (size_t i = 0; i < 3; i++)
            for (size_t j = 0; j < 3; j++)
                correlate(&c, ELBOW_XYZ + i, ELBOW_XYZ + j, &c.at->cross[i][j]);
        correlate(&c, EXTENSION, EXTENSION, &c.at->extension);
        correlate(&c, ENERGY, SEEN, &c.at->measured);
        correlate(&c, SEEN, ENERGY, &c.at->reference);
        correlate(&c, MOVING, MOVING, &c.at->moving_count);
    }
    reach_free(context, c.twiddles);
    return c.at;
}

/* Choosing among the lags. */

typedef struct candidate {
    double lag, cost;
} candidate;

typedef struct search {
    velocities a, b;    /* the measured and the reference */
    double in_step_lag; /* for an offset of 0 */
    double frame;       /* the longer of the files' frames, in samples */
    LIST(candidate) candidates;
    LIST(size_t) shared; /* the measured samples that refine the lag */
} search;

static double offset_s_of(const search *s, double lag) {
    return (lag - s->in_step_lag) / VELOCITY_HZ;
}

/* The local minima of the mismatch. One that rests on little movement costs more. */
static bool list_candidates(const reach_context *context, const moments *at, search *s) {
    const double most = (double)min_size(s->a.moving_count, s->b.moving_count),
                 needed = fmin(min_shared_s * VELOCITY_HZ, most / 2),
                 ample = fmin(ample_shared_s * VELOCITY_HZ, most);
    double before = NAN, here = NAN;
    for (size_t k = 0; k < s->a.count + s->b.count - 1; k++) {
        const double after = at[k].moving_count > needed ? mismatch_of(&at[k]) : NAN;
        if (here <= before && here < after) {
            const double shift = (before - after) / (2 * (before - 2 * here + after)),
                         lowest = fmax(here - (before - after) * shift / 4, 0);
            const candidate found = {.lag = (double)k - (double)s->a.count + shift,
                                     .cost = (lowest + mismatch_floor) *
                                             fmax(ample / at[k - 1].moving_count, 1)};
            if (!LIST_PUSH(context, s->candidates, found))
                return false;
        }
        before = here;
        here = after;
    }
    return true;
}

/* From the first sample that is clearly moving to the last. */
static range moving_range(const velocities *v) {
    size_t first = 0, end = v->count;
    while (first < end && v->samples[first].activity < 0.9)
        first++;
    while (first < end && v->samples[end - 1].activity < 0.9)
        end--;
    return (range){.first = first, .count = end - first};
}

static bool lies_within(range r, double lag, size_t count) {
    return (double)r.first + lag >= 0 && (double)(r.first + r.count) + lag <= (double)count;
}

/* Where several lags fit alike, as with repetitions, one is still taken if the clocks already give
 * it, or if it alone leaves no movement of either file outside the other. */
static reach_status choose_lag(const search *s, double *lag, reach_error *error) {
    const candidate *all = s->candidates.items, *best = all, *rival = NULL, *whole = NULL;
    for (size_t i = 0; i < s->candidates.count; i++)
        best = all[i].cost < best->cost ? &all[i] : best;
    if (!s->candidates.count || best->cost > max_mismatch)
        return FAIL(error, REACH_ERROR_UNSTATED, "no time offset makes the two movements match");
    const range ours = moving_range(&s->a), theirs = moving_range(&s->b);
    size_t whole_count = 0;
    for (const candidate *c = all; c < all + s->candidates.count; c++) {
        if (c->cost > rival_ratio * best->cost)
            continue;
        if (fabs(c->lag - s->in_step_lag) < s->frame / 2) {
            *lag = c->lag;
            return REACH_OK;
        }
        if (lies_within(ours, c->lag, s->b.count) && lies_within(theirs, -c->lag, s->a.count)) {
            whole = c;
            whole_count++;
        }
        if (c != best && (!rival || c->cost < rival->cost))
            rival = c;
    }
    if (rival && whole_count != 1)
        return FAIL(error, REACH_ERROR_UNSTATED,
                    "several time offsets fit alike, such as %.2f s and %.2f s",
                    offset_s_of(s, best->lag), offset_s_of(s, rival->lag));
    *lag = (rival ? whole : best)->lag;
    return REACH_OK;
}

/* Refining the lag. */

/* How far the lag may stray from the one chosen, in samples. */
enum { MARGIN = 2 };

/* Those in which either arm moves. They are the same for every lag within the margin, so that the
 * mismatch is smooth. */
static bool list_shared(const reach_context *context, search *s, double lag) {
    for (size_t i = 0; i < s->a.count; i++) {
        const double first = floor((double)i + lag) - MARGIN - 1;
        enum { WIDTH = 2 * MARGIN + 4 };
        bool usable = s->a.samples[i].seen && first >= 0 && first + WIDTH <= (double)s->b.count;
        for (size_t k = 0; usable && k < WIDTH; k++)
            usable = s->b.samples[(size_t)first + k].seen;
        if (usable &&
            s->a.samples[i].activity + s->b.samples[lround((double)i + lag)].activity > 0 &&
            !LIST_PUSH(context, s->shared, i))
            return false;
    }
    return true;
}

/* Over a part of the shared samples. The reference is interpolated by Lagrange's cubic. */
static double mismatch_at(const search *s, range part, double lag) {
    const double t = lag - floor(lag);
    const double weights[4] = {-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2,
                               -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6};
    const ptrdiff_t shift = (ptrdiff_t)floor(lag) - 1;
    moments m = {0};
    for (size_t n = part.first; n < part.first + part.count; n++) {
        const double *a = s->a.samples[s->shared.items[n]].channels;
        const velocity *around = &s->b.samples[(ptrdiff_t)s->shared.items[n] + shift];
        double b[VELOCITY_CHANNELS] = {0};
        for (size_t k = 0; k < 4; k++)
            for (size_t c = 0; c < VELOCITY_CHANNELS; c++)
                b[c] += weights[k] * around[k].channels[c];
        for (size_t i = 0; i < 3; i++)
            for (size_t j = 0; j < 3; j++)
                m.cross[i][j] +=
                    a[ELBOW_XYZ + i] * b[ELBOW_XYZ + j] + a[WRIST_XYZ + i] * b[WRIST_XYZ + j];
        m.extension += a[EXTENSION] * b[EXTENSION];
        m.measured += squared_speed(a);
        m.reference += squared_speed(b);
    }
    return mismatch_of(&m);
}

/* By golden-section search. */
static double best_lag(const search *s, range part, double low, double high) {
    const double golden = (sqrt(5) - 1) / 2;
    double inner = low + golden * (high - low), lowest = mismatch_at(s, part, inner);
    for (int step = 0; step < GOLDEN_STEPS; step++) {
        const double other = high - golden * (high - low), mismatch = mismatch_at(s, part, other);
        if (mismatch < lowest) {
            high = inner;
            inner = other;
            lowest = mismatch;
        } else {
            low = high;
            high = other;
        }
    }
    return inner;
}

/* How much worse `lag` fits than `best`, as a chi-square. */
static double chi_square(const search *s, range part, double lag, double best) {
    const double lowest = mismatch_at(s, part, best) + 1e-6; /* not 0 for identical files */
    return errors_per_s * (double)part.count / VELOCITY_HZ *
           (mismatch_at(s, part, lag) / lowest - 1);
}

/* Two trials of one task look much alike, but each part of them fits best at another lag. */
static bool holds_throughout(const search *s, double chosen, double lag) {
    double earliest = lag, latest = lag, total = 0;
    for (size_t i = 0; i < PARTS; i++) {
        const range part = even_part(s->shared.count, PARTS, i);
        const double own = best_lag(s, part, chosen - MARGIN, chosen + MARGIN);
        earliest = fmin(earliest, own);
        latest = fmax(latest, own);
        total += chi_square(s, part, lag, own);
    }
    return latest - earliest < tolerance_s * VELOCITY_HZ || total < significant_for_parts;
}

static reach_status refine(const search *s, double chosen, double *offset_s, reach_error *error) {
    const range all = {.count = s->shared.count};
    const double tolerance = tolerance_s * VELOCITY_HZ;
    if (all.count < PARTS)
        return FAIL(error, REACH_ERROR_UNSTATED,
                    "the files share too little movement to give the time offset");
    const double lag = best_lag(s, all, chosen - 1, chosen + 1);
    if (fmin(chi_square(s, all, lag - tolerance, lag), chi_square(s, all, lag + tolerance, lag)) <
        significant)
        return FAIL(error, REACH_ERROR_UNSTATED,
                    "the movement does not fix the time offset to within %g s", tolerance_s);
    if (!holds_throughout(s, chosen, lag))
        return FAIL(
            error, REACH_ERROR_UNSTATED,
            "no one time offset fits throughout, so these are different trials or a rate is wrong");
    const bool in_step = fabs(lag - s->in_step_lag) < fmin(s->frame / 2, 1) &&
                         chi_square(s, all, s->in_step_lag, lag) < significant;
    *offset_s = in_step ? 0 : offset_s_of(s, lag);
    return REACH_OK;
}

static reach_status prepare(const reach_context *context, const reach_arm *arm, double radius_s,
                            velocities *v, reach_error *error) {
    TRY(reach_check_arm_size(arm, error));
    if (arm->trc->rate_hz < REACH_MIN_OFFSET_SEARCH_HZ ||
        (double)(arm->trc->frame_count - 1) / arm->trc->rate_hz > REACH_MAX_OFFSET_SEARCH_S)
        return FAIL(error, REACH_ERROR_UNSTATED,
                    "a time offset is found only in up to %d hours, at %d Hz or more",
                    REACH_MAX_OFFSET_SEARCH_S / 3600, REACH_MIN_OFFSET_SEARCH_HZ);
    TRY(reach_arm_velocities(context, arm, radius_s, v, error));
    return v->moving_count ? REACH_OK
                           : FAIL(error, REACH_ERROR_UNSTATED,
                                  "no movement is seen that could give the time offset");
}

static reach_status find(const reach_context *context, reach_arm_pair *pair, search *s,
                         reach_error *error) {
    const double rate_hz = fmax(fmin(pair->measured.trc->rate_hz, pair->reference.trc->rate_hz),
                                REACH_MIN_OFFSET_SEARCH_HZ),
                 radius_s = fmax(min_radius_s, min_radius_frames / rate_hz);
    TRY(blame(prepare(context, &pair->measured, radius_s, &s->a, error), "the measured arm",
              error));
    TRY(blame(prepare(context, &pair->reference, radius_s, &s->b, error), "the reference", error));
    s->in_step_lag = (s->a.first_s - s->b.first_s) * VELOCITY_HZ;
    s->frame = VELOCITY_HZ / rate_hz;

    moments *at = moments_by_lag(context, &s->a, &s->b);
    const bool listed = at && list_candidates(context, at, s);
    reach_free(context, at);
    if (!listed)
        return OUT_OF_MEMORY(error);
    double lag;
    TRY(choose_lag(s, &lag, error));
    return list_shared(context, s, lag) ? refine(s, lag, &pair->offset_s, error)
                                        : OUT_OF_MEMORY(error);
}

reach_status reach_find_offset(reach_context *context, reach_arm_pair *pair, reach_error *error) {
    TRY(reach_check_arm(&pair->measured, error));
    TRY(reach_check_arm(&pair->reference, error));
    search s = {0};
    const reach_status status = find(context, pair, &s, error);
    reach_free(context, s.a.samples);
    reach_free(context, s.b.samples);
    reach_free(context, s.candidates.items);
    reach_free(context, s.shared.items);
    return status;
}
