/* Makes several cameras' recordings agree: which camera made each one, and when it started. All of
 * it rests on the epipolar constraint: two rays to one point lie in a plane with their baseline. */
#ifndef REACH_TRACKING_RIG_H
#define REACH_TRACKING_RIG_H

#include "tracking/recording.h"

/* A view is compared with those up to this many places from it, which in a rig of eight is all. */
enum { NEIGHBOURS = 7 };

/* Ends the message for views that disagree, when nothing points to one cause. */
#define RIG_FAULT_CAUSES                                                                   \
    "the likely cause is the order of the cameras, a picture of another size, a start at " \
    "another time, or a camera that has moved since it was calibrated"

typedef struct rig_view {
    recording recording;
    size_t input;            /* its place in the caller's arrays */
    size_t camera;           /* in the calibration */
    size_t subject;          /* the trace of the person that the views are compared by */
    double shift_s;          /* how much later it started than was stated */
    reach_point *directions; /* of the subject's rays: [detection][keypoint], or NULL */
} rig_view;

typedef struct rig {
    reach_context *context; /* a watch's */
    const reach_calibration *calibration;
    const skeleton *skeleton;
    reach_pairing pairing;
    double tolerance; /* how far a keypoint may be off, as a part of the person's size */
    double stated_s[REACH_MAX_CAMERAS]; /* each camera's start, on the caller's clock */
    double origin_s;                    /* the last of them, which is the shared time 0 */
    size_t count;
    rig_view views[REACH_MAX_CAMERAS];
} rig;

/* rig.c */

/* Gives a zeroed rig a view for each camera in the mask `present`. `starts_s` may be NULL. */
reach_status reach_rig_start(rig *r, uint32_t present, const double *starts_s, reach_error *error);
/* Empties the recordings, and keeps what was learnt from them. */
void reach_rig_clear(rig *r);

/* Add it to a time of the view's to get the shared time. */
static inline double start_of(const rig *r, const rig_view *v) {
    return r->stated_s[v->camera] - r->origin_s + v->shift_s;
}
static inline const trace *subject_of(const rig_view *v) {
    return &v->recording.traces[v->subject];
}
static inline const char *camera_name(const rig *r, const rig_view *v) {
    return r->calibration->cameras[v->camera].name;
}
/* A camera of the calibration, at the recording's size. */
reach_camera reach_rig_lens(const rig *r, const recording *made, size_t camera);
/* How far a keypoint of that person may be off. */
double reach_rig_tolerance_px(const rig *r, const reach_camera *lens, const trace *t);
/* Fills each view's `directions`, for its present camera and subject. */
reach_status reach_rig_cast_rays(rig *r, reach_error *error);

/* 1 if the body has that keypoint on its left, -1 if it is a mirror image, and 0 if that cannot be
 * told. `cameras` and `subjects` have an item for each view. */
int reach_rig_handedness(const rig *r, const size_t *cameras, const size_t *subjects, size_t left);

/* Times spread over the span in which most views see someone, on the shared clock. */
enum { MOMENTS = 12 };
void reach_rig_moments(const rig *r, double times_s[MOMENTS]);

/* pairing.c */

/* Sets each view's camera and subject, and `changed` if a camera is another than before. It fails
 * if no order stands out, or if pictures of another size would explain the keypoints. */
reach_status reach_pair_views(rig *r, bool *changed, reach_error *error);

/* synchronise.c */

/* Adds to each view's `shift_s`, and sets `changed` if that was not 0. It fails if no shift makes a
 * view in the mask `judged` agree with the others. It needs the `directions`. */
reach_status reach_synchronise(rig *r, uint32_t judged, bool *changed, reach_error *error);

/* reprojection.c */

/* Makes each view's subject the person of the TRC. Returns whether that changed any. */
bool reach_rig_take_subject(rig *r, const reach_trc *trc);
/* Fills `result->cameras`, from points that are still in the calibration's axes. Refuses them if a
 * view in the mask `judged` disagrees. */
reach_status reach_rig_report(const rig *r, uint32_t judged, reach_reconstruction *result,
                              reach_error *error);

#endif
