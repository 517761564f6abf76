/* `reach_track`: passes through a trial until its cameras' order and starts fit what they show. */
#include "tracking/result.h"
#include "tracking/sleeves/arm.h"
#include "tracking/sleeves/pass.h"

enum { MAX_PASSES = 3 };

static const skeleton sleeve = {
    .name = "sleeve",
    .count = REACH_JOINTS,
    .names = (const char *const[]){"Shoulder", "Elbow", "Wrist", "Hand"},
    .opposite = {REACH_SHOULDER, REACH_ELBOW, REACH_WRIST, REACH_HAND},
};

typedef struct tracking {
    watch watch;
    const reach_trial *given;
    rig rig;
    /* The given trial, with an item for each of the rig's views. */
    reach_trial trial;
    reach_calibration lenses;
    reach_source *sources[REACH_MAX_CAMERAS];
    reach_image labels[REACH_MAX_CAMERAS];
} tracking;

static bool is_about(double a, double b) {
    return fabs(a / b - 1) < 0.02;
}

/* A source makes non-square pixels square by shrinking one side. That shows in labels which still
 * have the calibrated size, or in a calibration whose own pixels it makes square. */
static reach_status check_sizes(const reach_camera *camera, const reach_source *source,
                                const reach_image *labels, reach_error *error) {
    const reach_camera scaled = reach_camera_resized(camera, source->width, source->height);
    const bool near = reach_camera_is_near_size(camera, source->width, source->height),
               as_calibrated = labels->width == camera->width && labels->height == camera->height,
               squared = !is_about(camera->focal.x, camera->focal.y) &&
                         is_about(scaled.focal.x, scaled.focal.y),
               shrunk = source->width <= camera->width && source->height <= camera->height;
    if (!near && !squared && !(shrunk && as_calibrated))
        return FAIL(error, REACH_ERROR_DATA,
                    "the calibration does not fit the video's size: %s is calibrated at %zux%zu, "
                    "but %s is %zux%zu",
                    camera->name, camera->width, camera->height, source->name, source->width,
                    source->height);
    if (!(as_calibrated && !near) && !is_about((double)(labels->width * source->height),
                                               (double)(labels->height * source->width)))
        return FAIL(error, REACH_ERROR_DATA, "the labels of %s are %zux%zu, but %s is %zux%zu",
                    camera->name, labels->width, labels->height, source->name, source->width,
                    source->height);
    return REACH_OK;
}

static reach_status arrange_trial(tracking *t, reach_error *error) {
    t->trial = *t->given;
    t->trial.calibration = &t->lenses;
    t->trial.sources = t->sources;
    t->trial.labels = t->labels;
    t->lenses.count = t->rig.count;
    for (size_t i = 0; i < t->rig.count; i++) {
        const reach_camera *camera = &t->given->calibration->cameras[t->rig.views[i].camera];
        const reach_source *source = t->sources[i];
        TRY(check_sizes(camera, source, &t->labels[i], error));
        t->lenses.cameras[i] = reach_camera_for_picture(camera, source->width, source->height);
    }
    return REACH_OK;
}

/* A rough order, for a trial that cannot even be started in the given one. */
static reach_status pair_by_labels(tracking *t, bool *changed, reach_error *error) {
    rig *r = &t->rig;
    for (size_t i = 0; i < r->count; i++) {
        recording *made = &r->views[i].recording;
        *made = (recording){.name = t->sources[i]->name,
                            .skeleton = &sleeve,
                            .interval_s = 1,
                            .width = t->labels[i].width,
                            .height = t->labels[i].height};
        reach_pixel centres[REACH_PARTS];
        reach_find_label_centres(&t->labels[i], centres);
        person arm = {0};
        for (size_t k = 0; k < REACH_PARTS; k++)
            arm.keypoints[k] = keypoint_at(centres[k]);
        TRY(reach_recording_add(r->context, made, -start_of(r, &r->views[i]), &arm, 1, error));
    }
    /* Three points may leave the order in doubt; the first pass will not. */
    const reach_status status = reach_pair_views(r, changed, error);
    return status == REACH_ERROR_DATA ? REACH_OK : status;
}

static reach_status check_start(tracking *t, reach_error *error) {
    TRY(arrange_trial(t, error));
    double pixels_per_m[REACH_MAX_CAMERAS];
    return reach_guess_shape(&t->trial, &(arm_shape){0}, pixels_per_m, error);
}

static reach_status start(tracking *t, reach_error *error) {
    uint32_t present = 0;
    for (size_t i = 0; i < t->given->calibration->count; i++)
        present |= (uint32_t)(t->given->sources[i] != NULL) << i;
    TRY(reach_rig_start(&t->rig, present, t->given->starts_s, error));
    for (size_t i = 0; i < t->rig.count; i++) {
        t->sources[i] = t->given->sources[t->rig.views[i].input];
        t->labels[i] = t->given->labels[t->rig.views[i].input];
        TRY(check_image(&t->labels[i], error));
    }
    if (t->rig.pairing == REACH_PAIRING_KNOWN && check_start(t, NULL) == REACH_OK)
        return REACH_OK;
    bool changed = false;
    TRY(pair_by_labels(t, &changed, error));
    if (changed && check_start(t, NULL) == REACH_OK)
        return REACH_OK;
    for (size_t i = 0; i < t->rig.count; i++)
        t->rig.views[i].camera = t->rig.views[i].input;
    return check_start(t, error);
}

/* A pass takes each source's nearest frame, so only a shift that changes which one that is counts.
 * The shared clock then starts with the last camera. */
static reach_status correct_starts(rig *r, uint32_t doubted, bool *changed, reach_error *error) {
    const double interval_s = r->views->recording.interval_s;
    double before_s[REACH_MAX_CAMERAS] = {0}, last_s = -INFINITY;
    for (size_t i = 0; i < r->count; i++)
        before_s[i] = r->views[i].shift_s;
    TRY(reach_rig_cast_rays(r, error));
    const reach_status status = reach_synchronise(r, doubted, &(bool){false}, error);
    bool shifted = false;
    for (size_t i = 0; i < r->count; i++) {
        rig_view *v = &r->views[i];
        if (fabs(v->shift_s - before_s[i]) < 0.6 * interval_s)
            v->shift_s = before_s[i];
        shifted |= v->shift_s != before_s[i];
        last_s = fmax(last_s, start_of(r, v));
    }
    r->origin_s += shifted ? round(last_s / interval_s) * interval_s : 0;
    *changed |= shifted;
    return status;
}

/* Sets `changed` if another pass is needed, and a failure then need not stand. */
static reach_status correct_rig(rig *r, uint32_t doubted, bool *changed, reach_error *error) {
    if (doubted || r->pairing != REACH_PAIRING_KNOWN)
        TRY(reach_pair_views(r, changed, error));
    return correct_starts(r, doubted, changed, error);
}

/* Upper arms mostly hang, and cameras mostly stand upright. Neither alone is to be trusted. */
static reach_point guess_trunk(const reach_calibration *lenses, const reach_trc *trc) {
    reach_point arm = {0}, cameras = {0};
    for (size_t frame = 0; frame < trc->frame_count; frame++) {
        const reach_point bone =
            minus(*trc_point(trc, frame, REACH_SHOULDER), *trc_point(trc, frame, REACH_ELBOW));
        arm = is_seen(bone) ? plus(arm, bone) : arm;
    }
    for (size_t i = 0; i < lenses->count; i++)
        cameras = minus(cameras, lenses->cameras[i].rotation[1]);
    return plus(unit(arm), times(1 / (double)lenses->count, cameras));
}

static reach_status run(tracking *t, reach_reconstruction *result, reach_error *error) {
    rig *r = &t->rig;
    uint32_t doubted;
    TRY(start(t, error));
    for (int pass = 1;; pass++) {
        TRY(reach_track_pass(&t->watch, &t->trial, r, pass > 1, result, &doubted, error));
        bool changed = false;
        const reach_status status = correct_rig(r, doubted, &changed, error);
        if (status != REACH_OK && (status != REACH_ERROR_DATA || !changed))
            return status;
        if (!changed)
            break;
        if (pass == MAX_PASSES)
            return FAIL(error, REACH_ERROR_DATA,
                        "the arm's movement settles neither the order of the cameras nor the times "
                        "at which they started");
        TRY(arrange_trial(t, error));
    }
    TRY(reach_measure_result(r->context, result, error));
    TRY(reach_rig_report(r, doubted, result, error));
    return reach_finish_result(guess_trunk(&t->lenses, &result->trc), t->given->up, result, error);
}

reach_status reach_track(reach_context *context, const reach_trial *trial,
                         reach_reconstruction *result, reach_error *error) {
    *result = (reach_reconstruction){0};
    TRY(reach_check_rig(trial->calibration, trial->up, error));
    if (!trial->sources || !trial->labels ||
        (trial->side != REACH_SIDE_LEFT && trial->side != REACH_SIDE_RIGHT))
        return FAIL(error, REACH_ERROR_ARGUMENT, "a trial needs sources, labels and a side");
    tracking *t = reach_allocate_zeroed(context, 1, sizeof *t);
    if (!t)
        return OUT_OF_MEMORY(error);
    t->given = trial;
    t->rig.context = reach_watch_start(&t->watch, context, REACH_STAGE_TRACKING);
    t->rig.calibration = trial->calibration;
    t->rig.skeleton = &sleeve;
    t->rig.pairing = trial->pairing;
    t->rig.tolerance = 0.1; /* about the sleeve's radius */
    reach_error failure;    /* a pass may fail, and the next succeed */
    const reach_status status = run(t, result, &failure);
    reach_rig_clear(&t->rig);
    reach_free(context, t);
    if (status == REACH_OK)
        return status;
    reach_reconstruction_free(context, result);
    return FAIL(error, status, "%s", failure.message);
}
