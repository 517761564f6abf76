/* How far each camera's keypoints are from the result, as that camera would see it. */
#include "base/fit.h"
#include "tracking/rig.h"

enum { MAX_SAMPLES = 256 };

/* In tolerances. Whoever is farther off than this is someone else, while the subject is hidden. */
static const double same_person = 4;
/* A view must agree in this part of the frames in which it could. */
static const double min_agreeing = 0.25;

/* Counts are of the frames that were sampled. */
typedef struct view_fit {
    double error_px;
    size_t seeing;             /* it sees someone */
    size_t compared, agreeing; /* and the result is in its picture; and they are close */
    size_t nearest;            /* the trace that is most often the nearest */
} view_fit;

/* The median over the keypoints. Infinite if they have none in common. */
static double person_error_px(const person *seen, const reach_pixel *projected, size_t count) {
    double errors_px[MAX_KEYPOINTS];
    size_t common = 0;
    for (size_t k = 0; k < count; k++)
        if (seen->keypoints[k].confidence > 0 && !isnan(projected[k].x))
            errors_px[common++] =
                pixel_norm(pixel_minus(projected[k], pixel_of(seen->keypoints[k])));
    return common ? reach_median(errors_px, common) : INFINITY;
}

/* For the nearest person, whose trace it puts in `nearest`. NaN if the view sees nobody. */
static double frame_error_px(const recording *made, const reach_camera *lens,
                             const reach_point *points, double time_s, size_t *nearest) {
    reach_pixel projected[MAX_KEYPOINTS];
    const size_t count = made->skeleton->count;
    for (size_t k = 0; k < count; k++) {
        const reach_pixel at = reach_camera_project(lens, points[k]);
        const bool shown =
            at.x >= 0 && at.y >= 0 && at.x < (double)lens->width && at.y < (double)lens->height;
        projected[k] = shown ? at : NO_PIXEL;
    }
    double least_px = NAN;
    for (size_t i = 0; i < made->trace_count; i++) {
        person seen;
        if (!reach_trace_sample(made, &made->traces[i], time_s, &seen))
            continue;
        const double error_px = person_error_px(&seen, projected, count);
        if (!(error_px >= least_px)) {
            least_px = error_px;
            *nearest = i;
        }
    }
    return least_px;
}

static bool agrees(const view_fit *fit) {
    return (double)fit->agreeing >= min_agreeing * (double)fit->compared;
}

static view_fit fit_view(const rig *r, const rig_view *v, const reach_trc *trc) {
    const reach_camera lens = reach_rig_lens(r, &v->recording, v->camera);
    const double tolerance_px = reach_rig_tolerance_px(r, &lens, subject_of(v));
    double all_px[MAX_SAMPLES], near_px[MAX_SAMPLES];
    size_t near = 0, votes[MAX_TRACES] = {0};
    view_fit fit = {.nearest = v->subject};
    for (size_t frame = 0; frame < trc->frame_count;
         frame += divide_up(trc->frame_count, MAX_SAMPLES)) {
        const double time_s = trc->first_s + (double)frame / trc->rate_hz - start_of(r, v);
        size_t who = 0;
        const double error_px =
            frame_error_px(&v->recording, &lens, trc_point(trc, frame, 0), time_s, &who);
        fit.seeing += !isnan(error_px);
        if (!isfinite(error_px))
            continue;
        all_px[fit.compared++] = error_px;
        fit.agreeing += error_px < tolerance_px;
        if (error_px < same_person * tolerance_px) {
            near_px[near++] = error_px;
            fit.nearest = ++votes[who] > votes[fit.nearest] ? who : fit.nearest;
        }
    }
    fit.error_px = !fit.compared  ? NAN
                   : agrees(&fit) ? reach_median(near_px, near)
                                  : reach_median(all_px, fit.compared);
    return fit;
}

bool reach_rig_take_subject(rig *r, const reach_trc *trc) {
    bool changed = false;
    for (rig_view *v = r->views; v < r->views + r->count; v++)
        if (v->recording.trace_count > 1) {
            const size_t nearest = fit_view(r, v, trc).nearest;
            changed |= nearest != v->subject;
            v->subject = nearest;
        }
    return changed;
}

static size_t count_swapped(const trace *t) {
    size_t count = 0;
    for (size_t i = 0; i < t->swapped.count; i++)
        count += t->swapped.items[i];
    return count;
}

static reach_status check_fits(const rig *r, uint32_t judged, const view_fit *fits,
                               reach_error *error) {
    size_t most_agreeing = 0;
    for (size_t i = 0; i < r->count; i++)
        most_agreeing = max_size(most_agreeing, fits[i].agreeing);
    const rig_view *worst = NULL, *unmatched = NULL;
    for (size_t i = 0; i < r->count; i++) {
        const rig_view *v = &r->views[i];
        if (!(judged >> i & 1))
            continue;
        if (fits[i].seeing > 10 * most_agreeing && unmatched)
            return FAIL(error, REACH_ERROR_DATA,
                        "%s (%s) and %s (%s) both see someone, but no two cameras agree on "
                        "where: " RIG_FAULT_CAUSES,
                        camera_name(r, unmatched), unmatched->recording.name, camera_name(r, v),
                        v->recording.name);
        unmatched = fits[i].seeing > 10 * most_agreeing ? v : unmatched;
        if (!agrees(&fits[i]) && (!worst || fits[i].error_px > fits[worst - r->views].error_px))
            worst = v;
    }
    if (!worst)
        return REACH_OK;
    return FAIL(error, REACH_ERROR_DATA,
                "%s (%s) disagrees with the other cameras by %.0f pixels: " RIG_FAULT_CAUSES,
                camera_name(r, worst), worst->recording.name, fits[worst - r->views].error_px);
}

reach_status reach_rig_report(const rig *r, uint32_t judged, reach_reconstruction *result,
                              reach_error *error) {
    for (size_t i = 0; i < r->calibration->count; i++)
        result->cameras[i] = (reach_camera_report){
            .input = SIZE_MAX, .start_s = r->stated_s[i], .reprojection_px = NAN};
    view_fit fits[REACH_MAX_CAMERAS];
    for (size_t i = 0; i < r->count; i++) {
        const rig_view *v = &r->views[i];
        fits[i] = fit_view(r, v, &result->trc);
        result->cameras[v->camera] =
            (reach_camera_report){.input = v->input,
                                  .start_s = r->stated_s[v->camera] + v->shift_s,
                                  .reprojection_px = fits[i].error_px,
                                  .swapped_frames = count_swapped(subject_of(v))};
        result->shifted |= v->shift_s != 0;
    }
    return check_fits(r, judged, fits, error);
}
