/* Markers that move in 3D, the TRC and C3D files that hold them, and what is measured from them.
 *
 * Every function here may run on several threads at once, if each has outputs of its own. */
#ifndef REACH_KINEMATICS_H
#define REACH_KINEMATICS_H

#include "repetitions.h"

REACH_BEGIN

#define REACH_MAX_MARKERS 4096
#define REACH_MAX_TRC_POINTS (1 << 25) /* frames times markers */
#define REACH_MAX_GAP_S 0.2            /* the longest gap that is interpolated */
#define REACH_MAX_LANDMARK_MARKERS 4

/* All three are NaN where a marker was not seen. */
typedef struct reach_point {
    double x, y, z;
} reach_point;

/* Named markers at a steady rate, in metres. It owns its names and points. */
typedef struct reach_trc {
    double rate_hz, first_s; /* frame i is at first_s + i / rate_hz */
    size_t frame_count, marker_count;
    char **names;
    reach_point *points; /* [frame][marker] */
} reach_trc;

/* Copies the names. Every point starts as not seen. Free the result with `reach_trc_free`. */
REACH_API reach_status reach_trc_create(reach_context *context, const char *const *names,
                                        size_t marker_count, size_t frame_count, double rate_hz,
                                        reach_trc *trc, reach_error *error);
REACH_API void reach_trc_free(reach_context *context, reach_trc *trc);

/* Reads a TRC or C3D file in m, cm or mm, whatever its name. Rows at uneven times are resampled.
 * Free the result with `reach_trc_free`. */
REACH_API reach_status reach_trc_load(reach_context *context, const char *path, reach_trc *trc,
                                      reach_error *error);
/* Writes metres to six decimals, and empty cells for what was not seen. For OpenSim's sake, the
 * last cell of a row is NaN instead. */
REACH_API reach_status reach_trc_save(const reach_trc *trc, const char *path, reach_error *error);
/* The same, with "maker:" before the file's name in the first line. `maker` may be NULL. */
REACH_API reach_status reach_trc_save_marked(const reach_trc *trc, const char *maker,
                                             const char *path, reach_error *error);

/* The first marker of that name, or `marker_count` if there is none. Letter case, punctuation and a
 * prefix that ends in a colon do not count, so "RWrist" finds "Subject1:r_wrist". */
REACH_API size_t reach_trc_find(const reach_trc *trc, const char *name);

/* For a message: the markers' names with commas between, and a count of those that do not fit. */
typedef struct reach_marker_list {
    char text[512];
} reach_marker_list;
REACH_API reach_marker_list reach_trc_list_markers(const reach_trc *trc);

typedef enum reach_side { REACH_SIDE_UNKNOWN, REACH_SIDE_LEFT, REACH_SIDE_RIGHT } reach_side;
enum { REACH_SHOULDER, REACH_ELBOW, REACH_WRIST, REACH_HAND, REACH_JOINTS };
/* The landmarks are the joints, and these. */
enum {
    REACH_TRUNK = REACH_JOINTS, /* high on it: the sternum, a clavicle marker, C7 or the neck */
    REACH_OTHER_SHOULDER,
    REACH_PELVIS,
    REACH_HEAD,
    REACH_LANDMARKS
};

/* A place on the body: the mean of some markers, such as those on either side of a wrist. */
typedef struct reach_landmark {
    size_t count; /* 0 if the file has none for it */
    size_t markers[REACH_MAX_LANDMARK_MARKERS];
} reach_landmark;

/* An arm among a TRC's markers. It borrows the TRC. To fill it by hand, `trc` and `markers` are
 * enough, with zeros in the rest. */
typedef struct reach_arm {
    const reach_trc *trc;
    size_t markers[REACH_JOINTS]; /* the wrist's stands for a hand that has none */
    reach_side side;
    /* A joint's counts only if it begins with that joint's entry in `markers`. */
    reach_landmark landmarks[REACH_LANDMARKS];
} reach_arm;

/* Finds the arm, and whichever other landmarks there are, under the names of OpenSim, Plug-in Gait,
 * OpenCap, Qualisys and Pose2Sim. The side may be unknown if only one arm is there; with both, that
 * is REACH_ERROR_UNSTATED. Other names give REACH_ERROR_NOT_FOUND, and the message lists them. */
REACH_API reach_status reach_arm_find(const reach_trc *trc, reach_side side, reach_arm *arm,
                                      reach_error *error);
/* Adds the landmarks from REACH_TRUNK on to an arm that was filled by hand, and sets its side if
 * the names tell it. The other shoulder needs a side. */
REACH_API reach_status reach_arm_find_trunk(reach_arm *arm, reach_error *error);

typedef struct reach_movement_settings {
    double cutoff_hz; /* of the filter on positions; from half the rate up, there is none */
    double threshold; /* the part of the hand's top speed above which it counts as moving */
} reach_movement_settings;

/* Initialisers: the settings of Allin et al. (2010), and those of stroke studies today. */
/* clang-format off */
#define REACH_MOVEMENT_PAPER {2, 0.05}
#define REACH_MOVEMENT_CURRENT {6, 0.02}
/* clang-format on */

/* Zero is the default of every field. */
typedef struct reach_kinematics_options {
    reach_selection selection;
    const reach_movement_settings *paper, *current; /* of the two groups of measures */
} reach_kinematics_options;

/* In metres, seconds and degrees. The trunk's count from the first frame that has them. */
enum {
    REACH_SERIES_HAND_SPEED,
    REACH_SERIES_PAPER_HAND_SPEED, /* this and the next have the paper's filter */
    REACH_SERIES_SHOULDER_SPEED,
    REACH_SERIES_ELBOW_ANGLE,
    REACH_SERIES_SHOULDER_FLEXION,
    REACH_SERIES_SHOULDER_ABDUCTION,
    REACH_SERIES_TRUNK_DISPLACEMENT,
    REACH_SERIES_TRUNK_LEAN,
    REACH_SERIES
};

typedef struct reach_interval {
    double start_s, end_s;
} reach_interval;

/* Times are on the TRC's clock. */
typedef struct reach_kinematics {
    reach_repetitions repetitions;
    /* From the start of the first movement that is measured to the end of the last, as each group's
     * settings find them. */
    reach_interval paper, current;
    size_t interpolated_frames;
    /* Sample i of each is at first_s + i / rate_hz. NaN in long gaps, or without the markers. */
    double *series[REACH_SERIES], first_s, rate_hz;
    size_t count;
} reach_kinematics;

/* As `reach_arm_find` with no side, but of two arms it takes the one that moves in the selected
 * span. If both move about as far, that is REACH_ERROR_UNSTATED. */
REACH_API reach_status reach_arm_find_moving(reach_context *context, const reach_trc *trc,
                                             reach_selection selection, reach_arm *arm,
                                             reach_error *error);

/* Finds the repetitions, and measures each. Held values and brief jumps count as gaps, and gaps of
 * up to REACH_MAX_GAP_S are interpolated; a repetition with a longer one is withheld. It fails if
 * that leaves none, if the hand does not move, or if the arm's size or speed is impossible.
 * `options` may be NULL. Free the result with `reach_kinematics_free`. */
REACH_API reach_status reach_arm_measure(reach_context *context, const reach_arm *arm,
                                         const reach_kinematics_options *options,
                                         reach_kinematics *kinematics, reach_error *error);
REACH_API void reach_kinematics_free(reach_context *context, reach_kinematics *kinematics);

/* The SD is that of the values themselves: it divides by their count. */
typedef struct reach_spread {
    double mean, sd;
} reach_spread;

/* docs/measures.md defines each measure. Times are on the TRC's clock. */
typedef struct reach_movement {
    double start_s, end_s, duration_s;
    size_t interpolated_frames; /* in the whole file */
    reach_spread hand_speed_m_s, shoulder_speed_m_s, elbow_angle_deg;
    size_t speed_peaks, movement_units;
    double peak_speed_m_s, time_to_peak_s;
    double sparc, log_dimensionless_jerk, path_directness, shoulder_displacement_m;
    double shoulder_elbow_r; /* NaN if either joint keeps its angle */
    /* A value for each frame of the TRC; NaN in long gaps. */
    struct {
        double *hand_speed_m_s, *shoulder_speed_m_s, *elbow_angle_deg;
    } series;
    size_t *peak_frames; /* `speed_peaks` of them */
} reach_movement;

/* `reach_arm_measure` of the whole recording as one movement, with one filter and threshold for all
 * measures. Free the result with `reach_movement_free`. */
REACH_API reach_status reach_movement_measure(reach_context *context, const reach_arm *arm,
                                              reach_movement_settings settings,
                                              reach_movement *movement, reach_error *error);
REACH_API void reach_movement_free(reach_context *context, reach_movement *movement);

/* A second-order Butterworth low-pass, forwards and backwards and in place, as SciPy's `filtfilt`
 * applies it. It changes nothing unless the cutoff is between 0 and half the rate. */
REACH_API void reach_butterworth(double *values, size_t count, double rate_hz, double cutoff_hz);

/* Of a speed, after Balasubramanian et al. (2015). It is negative, and nearer to zero for a
 * smoother movement. NaN for fewer than three samples, or if they are all zero. */
REACH_API double reach_log_dimensionless_jerk(const double *speed, size_t count);

/* One movement, recorded by two systems. */
typedef struct reach_arm_pair {
    reach_arm measured, reference;
    double offset_s; /* the reference's time when the measured clock is at zero */
} reach_arm_pair;

/* Table II of Allin et al. (2010), over the frames that both systems have. NaN without any. */
typedef struct reach_agreement {
    size_t frames;
    reach_spread distance_m[REACH_JOINTS];
    /* The reference less the measured, after the paper's filter and with no alignment. */
    reach_spread hand_speed_m_s, shoulder_speed_m_s, elbow_angle_deg;
} reach_agreement;

enum {
    REACH_ALIGN_NONE,
    REACH_ALIGN_AFFINE, /* the paper's; it also hides errors of scale, shear and handedness */
    REACH_ALIGN_RIGID,  /* a rotation and a shift */
};

/* Pools the pairs. Each measured arm first goes through the map, of the kind that `alignment`
 * names, that brings its shoulder, elbow and wrist nearest to the reference's. */
REACH_API reach_status reach_agree(reach_context *context, const reach_arm_pair *pairs,
                                   size_t count, int alignment, reach_agreement *agreement,
                                   reach_error *error);

typedef struct reach_correlation {
    /* Both are NaN with fewer than three pairs, or if either variable is constant. */
    double r, p_value;
    size_t count; /* of the pairs used */
} reach_correlation;

/* Pearson's r, and the two-sided p-value of Student's t-test that it is zero. A pair with a value
 * that is not finite is left out. */
REACH_API reach_correlation reach_pearson(const double *x, const double *y, size_t count);

REACH_END
#endif
