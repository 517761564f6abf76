/* Repetitions of a movement, their phases and their measures, from markers and from video alike.
 *
 * A repetition runs from when the hand leaves its resting place until it is back, or the recording
 * ends. Its reach runs until the hand has settled at its far place: pauses, tremor and corrections
 * on the way belong to it, and a hold there and the return do not. docs/measures.md defines each
 * measure. */
#ifndef REACH_REPETITIONS_H
#define REACH_REPETITIONS_H

#include "context.h"

REACH_BEGIN

#define REACH_MAX_PHASES 5

typedef enum reach_task {
    REACH_TASK_REACH, /* phases: reach, and hold and return if there are any */
    REACH_TASK_DRINK, /* phases: reach, forward_transport, drink, back_transport, return */
    REACH_TASK_WHOLE, /* all that moves is one movement, with no phases */
} reach_task;

/* What to measure in a recording. Zero is the default of every field. */
typedef struct reach_selection {
    reach_task task;
    /* Only this span counts, on the clock of the results. An end of 0 is the recording's own. */
    double from_s, to_s;
} reach_selection;

/* Indices of the measures. A source gives those that it can bear, and NaN for the others. */
typedef enum reach_measure {
    REACH_DURATION_S,
    REACH_HAND_SPEED_MEAN_M_S,
    REACH_HAND_SPEED_SD_M_S,
    REACH_SHOULDER_SPEED_MEAN_M_S,
    REACH_SHOULDER_SPEED_SD_M_S,
    REACH_ELBOW_ANGLE_MEAN_DEG,
    REACH_ELBOW_ANGLE_SD_DEG,
    REACH_SPEED_PEAKS,
    REACH_PEAK_SPEED_M_S,
    REACH_PEAK_SPEED_HEIGHTS_S,
    REACH_TIME_TO_PEAK_S,
    REACH_MOVEMENT_UNITS,
    REACH_SPARC,
    REACH_LOG_DIMENSIONLESS_JERK,
    REACH_PATH_DIRECTNESS,
    REACH_SHOULDER_DISPLACEMENT_M,
    REACH_SHOULDER_ELBOW_R,
    REACH_REACH_EXTENT_M,
    REACH_ELBOW_ANGLE_MAX_DEG,
    REACH_ELBOW_PEAK_VELOCITY_DEG_S,
    REACH_SHOULDER_FLEXION_MAX_DEG,
    REACH_SHOULDER_ABDUCTION_MAX_DEG,
    REACH_TRUNK_DISPLACEMENT_M,
    REACH_TRUNK_LEAN_DEG,
    REACH_MEASURES
} reach_measure;

/* Where a measure can come from, as bits. */
enum { REACH_FROM_MARKERS = 1, REACH_FROM_FLOW = 2 };

typedef struct reach_measure_info {
    const char *key;          /* as in JSON and tables: "duration_s" */
    const char *label, *unit; /* for people: "Duration", "s" */
    int decimals;             /* that are worth showing; 0 for a count */
    int sources;
} reach_measure_info;

/* NULL past the last measure. */
REACH_API const reach_measure_info *reach_measure_describe(size_t measure);

typedef struct reach_phase {
    const char *name; /* static */
    double start_s, end_s;
    double peak_speed, time_to_peak_s; /* in the source's unit of speed; from the phase's start */
} reach_phase;

typedef struct reach_repetition {
    double start_s, end_s;
    /* A static sentence on why all its measures are NaN, and what to do; otherwise NULL. */
    const char *withheld;
    double measures[REACH_MEASURES];
    reach_phase phases[REACH_MAX_PHASES]; /* in order, each starting where the last one ends */
    size_t phase_count;
    /* Its speed peaks are these of the recording's `peak_times_s`. */
    size_t first_peak, peak_count;
} reach_repetition;

/* Over the repetitions that have the measure; NaN if none has. Quartiles are interpolated. */
typedef struct reach_summary {
    double median, lower_quartile, upper_quartile;
} reach_summary;

typedef struct reach_repetitions {
    reach_repetition *items;
    size_t count;
    size_t measured;      /* how many of them are not withheld */
    const char *withheld; /* if none is measured, the first one's reason; otherwise NULL */
    reach_summary summary[REACH_MEASURES];
    double *peak_times_s;
    size_t peak_count;
} reach_repetitions;

REACH_END
#endif
