/* An arm in 3D from several calibrated cameras: by the colours of its sleeve, after Allin et al.
 * (2010), or from the keypoints of a pose estimator.
 *
 * Every function here may run on several threads at once, if each has outputs and sources of its
 * own. */
#ifndef REACH_TRACKING_H
#define REACH_TRACKING_H

#include "kinematics.h"
#include "source.h"

REACH_BEGIN

#define REACH_MAX_CAMERAS 32

#define REACH_STAGE_FLASH "Looking for the flash"
#define REACH_STAGE_TRACKING "Tracking the arm"
#define REACH_STAGE_TRIANGULATING "Triangulating"

/* (0, 0) is the centre of the top left pixel. */
typedef struct reach_pixel {
    double x, y;
} reach_pixel;

/* OpenCV's model. A point p of the world is at rotation p + translation_m to the camera. */
typedef struct reach_camera {
    char name[64];
    size_t width, height;
    reach_pixel focal, centre;
    bool fisheye;
    double distortion[12]; /* k1, k2, p1, p2, k3 to k6, s1 to s4; for a fisheye, k1 to k4 */
    reach_point rotation[3], translation_m;
} reach_camera;

/* It holds nothing to free. */
typedef struct reach_calibration {
    size_t count;
    reach_camera cameras[REACH_MAX_CAMERAS];
} reach_calibration;

/* Reads the TOML that Pose2Sim and Anipose write. */
REACH_API reach_status reach_calibration_load(reach_context *context, const char *path,
                                              reach_calibration *calibration, reach_error *error);
/* The camera of that name, apart from letter case and punctuation, or `count`. */
REACH_API size_t reach_calibration_find(const reach_calibration *calibration, const char *name);

/* NaN for a point behind the camera. */
REACH_API reach_pixel reach_camera_project(const reach_camera *camera, reach_point point);

/* The calibration's axis that points up. Results are turned to have it as their Y. */
typedef enum reach_up {
    REACH_UP_Z, /* x, y, z are written as y, z, x */
    REACH_UP_Y,
    REACH_UP_X,
    REACH_UP_MINUS_Z,
    REACH_UP_MINUS_Y,
    REACH_UP_MINUS_X,
} reach_up;

enum { REACH_UPPER_ARM, REACH_FOREARM, REACH_PALM, REACH_PARTS };

typedef struct reach_ellipse {
    reach_pixel centre, major, minor; /* the axes run from the centre to the outline */
} reach_ellipse;

/* What one camera showed in one frame. What was not found is NaN. */
typedef struct reach_view {
    size_t frame;                     /* the source's; SIZE_MAX if it has none at this time */
    reach_ellipse parts[REACH_PARTS]; /* the most likely arm in this view alone */
    reach_pixel joints[REACH_JOINTS]; /* the arm in 3D, projected */
    bool used;
} reach_view;

/* How sure the caller is that input i is from camera i. Another order is taken if the views agree
 * better in it: by far, if the pairing is known. */
typedef enum reach_pairing {
    REACH_PAIRING_KNOWN,
    REACH_PAIRING_LIKELY,
    REACH_PAIRING_UNKNOWN, /* it is an error if no order stands out */
} reach_pairing;

/* What became of one camera of the calibration. */
typedef struct reach_camera_report {
    size_t input;   /* the index of the source or folder that it made; SIZE_MAX if none */
    double start_s; /* as it was given, plus any shift that the movement showed */
    /* The median distance from the joints that it saw to the result's. NaN if it saw none. */
    double reprojection_px;
    size_t swapped_frames; /* in which its left and right arms were swapped back */
} reach_camera_report;

typedef struct reach_reconstruction {
    reach_trc trc;
    size_t lost_frames; /* in which no arm is whole */
    size_t frames_used[REACH_MAX_CAMERAS];
    double upper_arm_m, forearm_m; /* medians */
    /* How far the trunk leans from the axis that was given as up, and the axis that it is nearest
     * to. A sleeve shows no trunk, so there this is judged from the upper arm and the cameras. */
    double lean_deg;
    reach_up likely_up;
    reach_view *views; /* [frame][camera], if they were asked for */
    reach_camera_report cameras[REACH_MAX_CAMERAS];
    bool shifted; /* a camera did not start when it was said to */
} reach_reconstruction;

REACH_API void reach_reconstruction_free(reach_context *context, reach_reconstruction *result);

/* Zero is the default of every field but the first four. Arrays have an item for each camera. */
typedef struct reach_trial {
    const reach_calibration *calibration;
    reach_source *const *sources; /* unread; they are used up. NULL for a spare camera */
    /* The arm in each source's first frame: red upper arm, green forearm, blue hand. */
    const reach_image *labels;
    reach_side side;
    reach_up up;
    const double *starts_s; /* when each camera started, on any one clock */
    /* Lets the context's threads read the sources at once. They must then have been opened with
     * another context, which has no progress callback. */
    bool parallel_sources;
    bool keep_views;
    reach_pairing pairing;
} reach_trial;

/* Gives four markers, at the rate of the slowest camera. Time counts from the start of the last
 * camera to start, and runs for as long as two cameras do. The order of the cameras and their
 * starts are corrected from what they show of the arm, for which the sources are rewound. It fails
 * if the views still disagree. The caller frees the result. */
REACH_API reach_status reach_track(reach_context *context, const reach_trial *trial,
                                   reach_reconstruction *result, reach_error *error);

/* When a red light first blinks in the source's first 15 s, counted from its first frame; NaN if
 * none does. The source is used up. The negatives of these times serve as `starts_s`. */
REACH_API reach_status reach_find_flash(reach_context *context, reach_source *source,
                                        double *time_s, reach_error *error);

/* Zero is the default of the last three fields. Arrays have an item for each camera. */
typedef struct reach_keypoints {
    const reach_calibration *calibration;
    /* Of OpenPose's JSON: a file a frame, whose number is the last one in its name. NULL for a
     * spare camera. */
    const char *const *folders;
    /* "blazepose", "body25", "body25b", "coco", "coco17", "coco133" or "halpe26" */
    const char *skeleton;
    double rate_hz;
    reach_up up;
    const double *starts_s; /* when each camera's frame 0 was taken, on any one clock */
    reach_pairing pairing;
} reach_keypoints;

/* Gives a marker for each keypoint of one person: the one whom the cameras see most, largest and
 * nearest the middle.
 * The order of the cameras, their starts and swaps of left and right are corrected from the
 * keypoints, and it fails if the views still disagree. The caller frees the result. */
REACH_API reach_status reach_triangulate(reach_context *context, const reach_keypoints *keypoints,
                                         reach_reconstruction *result, reach_error *error);

REACH_END
#endif
