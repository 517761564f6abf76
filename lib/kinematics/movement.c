/* A whole recording as one movement, at one filter and threshold. */
#include <string.h>

#include "kinematics/paths.h"

static reach_status take_series(reach_context *context, const reach_kinematics *k,
                                reach_movement *m, reach_error *error) {
    const size_t bytes = k->count * sizeof(double);
    double *series = m->series.hand_speed_m_s = reach_allocate(context, 3, bytes);
    m->peak_frames = reach_allocate(context, m->speed_peaks, sizeof *m->peak_frames);
    if (!series || !m->peak_frames)
        return OUT_OF_MEMORY(error);
    memcpy(series, k->series[REACH_SERIES_HAND_SPEED], bytes);
    m->series.shoulder_speed_m_s =
        memcpy(series + k->count, k->series[REACH_SERIES_SHOULDER_SPEED], bytes);
    m->series.elbow_angle_deg =
        memcpy(series + 2 * k->count, k->series[REACH_SERIES_ELBOW_ANGLE], bytes);
    for (size_t i = 0; i < m->speed_peaks; i++)
        m->peak_frames[i] = lrint((k->repetitions.peak_times_s[i] - k->first_s) * k->rate_hz);
    return REACH_OK;
}

static reach_status take_movement(reach_context *context, const reach_kinematics *k,
                                  reach_movement *m, reach_error *error) {
    if (k->repetitions.withheld)
        return FAIL(error, REACH_ERROR_DATA, "%s", k->repetitions.withheld);
    const double *v = k->repetitions.items->measures;
    *m = (reach_movement){
        .start_s = k->paper.start_s,
        .end_s = k->paper.end_s,
        .duration_s = v[REACH_DURATION_S],
        .interpolated_frames = k->interpolated_frames,
        .hand_speed_m_s = {v[REACH_HAND_SPEED_MEAN_M_S], v[REACH_HAND_SPEED_SD_M_S]},
        .shoulder_speed_m_s = {v[REACH_SHOULDER_SPEED_MEAN_M_S], v[REACH_SHOULDER_SPEED_SD_M_S]},
        .elbow_angle_deg = {v[REACH_ELBOW_ANGLE_MEAN_DEG], v[REACH_ELBOW_ANGLE_SD_DEG]},
        .speed_peaks = (size_t)v[REACH_SPEED_PEAKS],
        .movement_units = (size_t)v[REACH_MOVEMENT_UNITS],
        .peak_speed_m_s = v[REACH_PEAK_SPEED_M_S],
        .time_to_peak_s = v[REACH_TIME_TO_PEAK_S],
        .sparc = v[REACH_SPARC],
        .log_dimensionless_jerk = v[REACH_LOG_DIMENSIONLESS_JERK],
        .path_directness = v[REACH_PATH_DIRECTNESS],
        .shoulder_displacement_m = v[REACH_SHOULDER_DISPLACEMENT_M],
        .shoulder_elbow_r = v[REACH_SHOULDER_ELBOW_R],
    };
    return take_series(context, k, m, error);
}

reach_status reach_movement_measure(reach_context *context, const reach_arm *arm,
                                    reach_movement_settings settings, reach_movement *movement,
                                    reach_error *error) {
    const reach_kinematics_options whole = {
        .selection.task = REACH_TASK_WHOLE, .paper = &settings, .current = &settings};
    reach_kinematics k;
    *movement = (reach_movement){0};
    TRY(reach_arm_measure(context, arm, &whole, &k, error));
    const reach_status status = take_movement(context, &k, movement, error);
    if (status != REACH_OK)
        reach_movement_free(context, movement);
    reach_kinematics_free(context, &k);
    return status;
}

void reach_movement_free(reach_context *context, reach_movement *movement) {
    reach_free(context, movement->series.hand_speed_m_s);
    reach_free(context, movement->peak_frames);
    *movement = (reach_movement){0};
}
