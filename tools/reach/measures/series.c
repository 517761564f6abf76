/* The names of what is measured over time. */
#include "measures.h"

time_series series_of_motion(const reach_motion *motion) {
    return (time_series){
        .columns = {{"speed_heights_s", "Speed", "Frame heights a second", motion->speed}},
        .column_count = 1,
        .count = motion->count,
        .first_s = motion->first_s,
        .rate_hz = motion->rate_hz,
    };
}

time_series series_of_arm(const reach_kinematics *kinematics) {
    double *const *s = kinematics->series;
    const char *speed = "Speed, m/s", *angle = "Angle, degrees";
    return (time_series){
        .columns =
            {
                {"paper_hand_speed_m_s", "Hand, with the paper's filter", speed,
                 s[REACH_SERIES_PAPER_HAND_SPEED]},
                {"hand_speed_m_s", "Hand", speed, s[REACH_SERIES_HAND_SPEED]},
                {"shoulder_speed_m_s", "Shoulder", speed, s[REACH_SERIES_SHOULDER_SPEED]},
                {"elbow_angle_deg", "Elbow", angle, s[REACH_SERIES_ELBOW_ANGLE]},
                {"shoulder_flexion_deg", "Shoulder flexion", angle,
                 s[REACH_SERIES_SHOULDER_FLEXION]},
                {"shoulder_abduction_deg", "Shoulder abduction", angle,
                 s[REACH_SERIES_SHOULDER_ABDUCTION]},
                {"trunk_displacement_m", "Trunk displacement", "Trunk displacement, m",
                 s[REACH_SERIES_TRUNK_DISPLACEMENT]},
                {"trunk_lean_deg", "Trunk lean", "Trunk lean, degrees", s[REACH_SERIES_TRUNK_LEAN]},
            },
        .column_count = REACH_SERIES,
        .count = kinematics->count,
        .first_s = kinematics->first_s,
        .rate_hz = kinematics->rate_hz,
    };
}
