#include "base/common.h"
#include "reach/repetitions.h"

enum { MARKERS = REACH_FROM_MARKERS, FLOW = REACH_FROM_FLOW };

static const reach_measure_info measures[REACH_MEASURES] = {
    [REACH_DURATION_S] = {"duration_s", "Duration", "s", 2, MARKERS | FLOW},
    [REACH_HAND_SPEED_MEAN_M_S] = {"hand_speed_mean_m_s", "Hand speed, mean", "m/s", 3, MARKERS},
    [REACH_HAND_SPEED_SD_M_S] = {"hand_speed_sd_m_s", "Hand speed, SD", "m/s", 3, MARKERS},
    [REACH_SHOULDER_SPEED_MEAN_M_S] = {"shoulder_speed_mean_m_s", "Shoulder speed, mean", "m/s", 3,
                                       MARKERS},
    [REACH_SHOULDER_SPEED_SD_M_S] = {"shoulder_speed_sd_m_s", "Shoulder speed, SD", "m/s", 3,
                                     MARKERS},
    [REACH_ELBOW_ANGLE_MEAN_DEG] = {"elbow_angle_mean_deg", "Elbow angle, mean", "degrees", 1,
                                    MARKERS},
    [REACH_ELBOW_ANGLE_SD_DEG] = {"elbow_angle_sd_deg", "Elbow angle, SD", "degrees", 1, MARKERS},
    [REACH_SPEED_PEAKS] = {"speed_peaks", "Speed peaks", "", 0, MARKERS | FLOW},
    [REACH_PEAK_SPEED_M_S] = {"peak_speed_m_s", "Top speed", "m/s", 3, MARKERS},
    [REACH_PEAK_SPEED_HEIGHTS_S] = {"peak_speed_heights_s", "Top speed", "frame heights a second",
                                    2, FLOW},
    [REACH_TIME_TO_PEAK_S] = {"time_to_peak_s", "Time to top speed", "s", 2, MARKERS | FLOW},
    [REACH_MOVEMENT_UNITS] = {"movement_units", "Movement units", "", 0, MARKERS},
    [REACH_SPARC] = {"sparc", "Smoothness (SPARC)", "", 2, MARKERS | FLOW},
    [REACH_LOG_DIMENSIONLESS_JERK] = {"log_dimensionless_jerk", "Log dimensionless jerk", "", 2,
                                      MARKERS},
    [REACH_PATH_DIRECTNESS] = {"path_directness", "Path directness", "", 3, MARKERS},
    [REACH_SHOULDER_DISPLACEMENT_M] = {"shoulder_displacement_m", "Shoulder displacement", "m", 3,
                                       MARKERS},
    [REACH_SHOULDER_ELBOW_R] = {"shoulder_elbow_r", "Shoulder-elbow correlation", "", 2, MARKERS},
    [REACH_REACH_EXTENT_M] = {"reach_extent_m", "Extent of the reach", "m", 3, MARKERS},
    [REACH_ELBOW_ANGLE_MAX_DEG] = {"elbow_angle_max_deg", "Largest elbow extension", "degrees", 1,
                                   MARKERS},
    [REACH_ELBOW_PEAK_VELOCITY_DEG_S] = {"elbow_peak_velocity_deg_s", "Top elbow velocity",
                                         "degrees/s", 1, MARKERS},
    [REACH_SHOULDER_FLEXION_MAX_DEG] = {"shoulder_flexion_max_deg", "Largest shoulder flexion",
                                        "degrees", 1, MARKERS},
    [REACH_SHOULDER_ABDUCTION_MAX_DEG] = {"shoulder_abduction_max_deg",
                                          "Largest shoulder abduction", "degrees", 1, MARKERS},
    [REACH_TRUNK_DISPLACEMENT_M] = {"trunk_displacement_m", "Trunk displacement", "m", 3, MARKERS},
    [REACH_TRUNK_LEAN_DEG] = {"trunk_lean_deg", "Trunk lean", "degrees", 1, MARKERS},
};

const reach_measure_info *reach_measure_describe(size_t measure) {
    return measure < COUNT_OF(measures) ? &measures[measure] : NULL;
}
