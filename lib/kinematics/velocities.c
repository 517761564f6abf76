#include "kinematics/velocities.h"

#include <stdlib.h>

#include "kinematics/arm.h"

/* An arm moves if its elbow or its wrist gets this far. */
static const double min_travel_m = 0.01;
/* Speeds level off towards this, so that a tracker's leap does not outweigh the movement. */
static const double saturation_m_s = 0.6;

/* The slope of a parabola fitted around `frame`, per frame. Unlike a filter, the fit has no delay
 * beside a gap or an end, and is the same at any rate. Unseen if either side has too few points. */
static reach_point slope_at(const reach_point *path, size_t count, double frame, double radius) {
    double m[5] = {0}, before = 0; /* m[k] sums the weights times u^k */
    reach_point r[3] = {0};        /* and r[k] those times the points */
    const size_t end = (size_t)fmin(ceil(frame + radius), (double)count);
    for (size_t i = (size_t)fmax(ceil(frame - radius), 0); i < end; i++) {
        if (!is_seen(path[i]))
            continue;
        const double u = ((double)i - frame) / radius, bell = 1 - u * u;
        double term = bell * bell * bell;
        before += u < 0 ? term : 0;
        for (size_t k = 0; k < 5; k++, term *= u) {
            m[k] += term;
            if (k < 3)
                r[k] = plus(r[k], times(term, path[i]));
        }
    }
    /* The middle row of the normal equations' inverse, by cofactors. */
    const double c[3] = {m[2] * m[3] - m[1] * m[4], m[0] * m[4] - m[2] * m[2],
                         m[1] * m[2] - m[0] * m[3]};
    const double determinant = m[1] * c[0] + m[2] * c[1] + m[3] * c[2];
    /* With no gap, each side weighs 0.46 radii, and the determinant is 0.0015 radii cubed. */
    if (fmin(before, m[0] - before) < 0.1 * radius || determinant < 5e-5 * radius * radius * radius)
        return UNSEEN;
    return times(1 / (determinant * radius),
                 plus(times(c[0], r[0]), plus(times(c[1], r[1]), times(c[2], r[2]))));
}

/* `paths` has the extension in x, then the elbow and the wrist. */
static velocity velocity_at(const reach_trc *trc, const reach_point *paths, double time_s,
                            double radius_s) {
    reach_point slopes[3];
    for (size_t k = 0; k < 3; k++) {
        slopes[k] = times(trc->rate_hz, slope_at(paths + k * trc->frame_count, trc->frame_count,
                                                 time_s * trc->rate_hz, radius_s * trc->rate_hz));
        if (!isfinite(norm(slopes[k])))
            return (velocity){0};
    }
    const reach_point elbow = slopes[REACH_ELBOW], wrist = slopes[REACH_WRIST];
    return (velocity){
        .channels = {elbow.x, elbow.y, elbow.z, wrist.x, wrist.y, wrist.z, slopes[0].x},
        .seen = true};
}

static bool travels(const velocities *v) {
    double moved_m[VELOCITY_CHANNELS] = {0};
    for (size_t i = 0; i < v->count; i++) {
        for (size_t c = 0; c < EXTENSION; c++)
            moved_m[c] += v->samples[i].channels[c] / VELOCITY_HZ;
        if (squared_speed(moved_m) > min_travel_m * min_travel_m)
            return true;
    }
    return false;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The slowest tenth of the samples shows the noise, unless the arm never rests. */
static void mark_activity(velocities *v, double *speeds) {
    size_t seen = 0;
    for (size_t i = 0; i < v->count; i++)
        if (v->samples[i].seen)
            speeds[seen++] = sqrt(squared_speed(v->samples[i].channels));
    qsort(speeds, seen, sizeof *speeds, by_value);
    const double top = fmin(speeds[seen - 1], saturation_m_s),
                 noise = fmin(fmax(3 * speeds[seen / 10], 0.05 * top), 0.35 * top);
    for (velocity *s = v->samples; s < v->samples + v->count; s++) {
        const double speed = sqrt(squared_speed(s->channels)),
                     factor = 1 / hypot(1, speed / saturation_m_s);
        s->activity = speed > noise ? 1 - pow(noise / speed, 4) : 0;
        v->moving_count += s->activity > 0;
        for (size_t c = 0; c < VELOCITY_CHANNELS; c++)
            s->channels[c] *= factor;
    }
}

reach_status reach_arm_velocities(const reach_context *context, const reach_arm *arm,
                                  double radius_s, velocities *v, reach_error *error) {
    const reach_trc *trc = arm->trc;
    const size_t frames = trc->frame_count,
                 count = (size_t)((double)(frames - 1) / trc->rate_hz * VELOCITY_HZ) + 1;
    *v = (velocities){.first_s = trc->first_s,
                      .count = count,
                      .samples = reach_allocate(context, count, sizeof *v->samples)};
    reach_point *paths = reach_allocate(context, frames, sizeof(reach_point[REACH_HAND]));
    double *speeds = reach_allocate(context, count, sizeof *speeds);
    reach_status status = v->samples && paths && speeds ? REACH_OK : OUT_OF_MEMORY(error);
    for (size_t joint = 0; status == REACH_OK && joint < REACH_HAND; joint++)
        status = reach_arm_path(context, arm, joint, paths + joint * frames, error);
    if (status == REACH_OK) {
        for (size_t i = 0; i < frames; i++)
            paths[i] = (reach_point){.x = distance(paths[i], paths[REACH_WRIST * frames + i])};
        for (size_t i = 0; i < count; i++)
            v->samples[i] = velocity_at(trc, paths, (double)i / VELOCITY_HZ, radius_s);
        if (travels(v))
            mark_activity(v, speeds);
    }
    reach_free(context, paths);
    reach_free(context, speeds);
    return status;
}
