#include "kinematics/arm_measures.h"

#include "kinematics/posture.h"
#include "kinematics/statistics.h"

/* Without this, the rounding in a joint that is held still would be correlated. */
static const double least_turn_deg = 0.01;

double reach_log_dimensionless_jerk(const double *speed, size_t count) {
    double top = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        top = fmax(top, fabs(speed[i]));
        squares += i < 2 ? 0 : pow(speed[i] - 2 * speed[i - 1] + speed[i - 2], 2);
    }
    /* duration^3 / top^2 times the integral of jerk^2, in which the rate cancels. */
    return count > 2 && top > 0 ? -log(pow((double)count, 3) * squares / (top * top)) : NAN;
}

/* The measures of Allin et al. (2010). */
static void add_spreads(const arm_paths *paths, range moving, double *measures) {
    tally hand = {0}, shoulder = {0}, elbow = {0};
    for (size_t i = moving.first; i < moving.first + moving.count; i++) {
        tally_add(&hand, reach_speed_at(paths, REACH_HAND, i));
        tally_add(&shoulder, reach_speed_at(paths, REACH_SHOULDER, i));
        tally_add(&elbow, reach_elbow_angle_at(paths, i));
    }
    measures[REACH_HAND_SPEED_MEAN_M_S] = spread_of(hand).mean;
    measures[REACH_HAND_SPEED_SD_M_S] = spread_of(hand).sd;
    measures[REACH_SHOULDER_SPEED_MEAN_M_S] = spread_of(shoulder).mean;
    measures[REACH_SHOULDER_SPEED_SD_M_S] = spread_of(shoulder).sd;
    measures[REACH_ELBOW_ANGLE_MEAN_DEG] = spread_of(elbow).mean;
    measures[REACH_ELBOW_ANGLE_SD_DEG] = spread_of(elbow).sd;
}

/* Up to where the hand is farthest from its start, so that a return does not undo the reach. */
static void add_way_out(const measured_arm *a, range reach, double *measures) {
    const arm_paths *paths = a->detailed;
    const reach_point *hand = paths->joints[REACH_HAND] + reach.first,
                      *elbow = paths->joints[REACH_ELBOW] + reach.first,
                      *shoulder = paths->joints[REACH_SHOULDER] + reach.first;
    double *turned_deg = a->work, *elbow_deg = paths->scratch, path_m = 0, farthest_m = 0;
    size_t outward = 0;
    for (size_t i = 0; i < reach.count; i++) {
        path_m += i ? distance(hand[i], hand[i - 1]) : 0;
        if (distance(hand[i], hand[0]) > farthest_m) {
            measures[REACH_REACH_EXTENT_M] = farthest_m = distance(hand[i], hand[0]);
            measures[REACH_PATH_DIRECTNESS] = farthest_m / path_m;
            outward = i + 1;
        }
        turned_deg[i] = degrees_between(minus(elbow[i], shoulder[i]), minus(elbow[0], shoulder[0]));
        elbow_deg[i] = reach_elbow_angle_at(paths, reach.first + i);
    }
    if (fmin(spread_over(turned_deg, outward).sd, spread_over(elbow_deg, outward).sd) >
        least_turn_deg)
        measures[REACH_SHOULDER_ELBOW_R] = reach_pearson(turned_deg, elbow_deg, outward).r;
}

static void raise_to(double *largest, double value) {
    *largest = fmax(*largest, value);
}

static void add_elbow(const arm_paths *paths, range reach, double *measures) {
    for (size_t i = reach.first, last = reach.first + reach.count - 1; i <= last; i++) {
        const size_t before = i - (i > reach.first), after = i + (i < last);
        const double turn_deg =
            reach_elbow_angle_at(paths, after) - reach_elbow_angle_at(paths, before);
        raise_to(&measures[REACH_ELBOW_ANGLE_MAX_DEG], reach_elbow_angle_at(paths, i));
        raise_to(&measures[REACH_ELBOW_PEAK_VELOCITY_DEG_S],
                 fabs(turn_deg) * paths->rate_hz / (double)(after - before));
    }
}

/* Each is the largest over the movement, and NaN if a gap could hide a larger. */
static void add_posture(const measured_arm *a, range moving, double *measures) {
    static const reach_measure kinds[] = {REACH_SHOULDER_DISPLACEMENT_M, REACH_TRUNK_DISPLACEMENT_M,
                                          REACH_TRUNK_LEAN_DEG, REACH_SHOULDER_FLEXION_MAX_DEG,
                                          REACH_SHOULDER_ABDUCTION_MAX_DEG};
    const reach_point *shoulder = a->detailed->joints[REACH_SHOULDER];
    const posture start = reach_posture_at(a->arm, a->detailed, moving.first);
    for (size_t i = moving.first; i < moving.first + moving.count; i++) {
        const posture now = reach_posture_at(a->arm, a->detailed, i);
        const double values[COUNT_OF(kinds)] = {
            distance(shoulder[i], shoulder[moving.first]), distance(now.chest, start.chest),
            degrees_between(now.spine, start.spine), now.flexion_deg, now.abduction_deg};
        for (size_t k = 0; k < COUNT_OF(kinds); k++)
            if (i == moving.first || isnan(values[k]) || values[k] > measures[kinds[k]])
                measures[kinds[k]] = values[k];
    }
}

void reach_add_arm_measures(const measured_arm *a, const measured_spans *spans,
                            double measures[REACH_MEASURES]) {
    add_spreads(a->timed, spans->timed.samples, measures);
    add_way_out(a, spans->reach, measures);
    add_elbow(a->detailed, spans->reach, measures);
    add_posture(a, spans->detailed.samples, measures);
    measures[REACH_LOG_DIMENSIONLESS_JERK] =
        reach_log_dimensionless_jerk(a->speed->speed + spans->reach.first, spans->reach.count);
    measures[REACH_MOVEMENT_UNITS] =
        (double)(reach_movement_units(a->speed, spans->moving[0], a->peaks) +
                 reach_movement_units(a->speed, spans->moving[1], a->peaks));
}
