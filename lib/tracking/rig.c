#include "tracking/rig.h"

#include "base/fit.h"

reach_status reach_rig_start(rig *r, uint32_t present, const double *starts_s, reach_error *error) {
    r->origin_s = -INFINITY;
    for (size_t i = 0; i < r->calibration->count; i++) {
        r->stated_s[i] = starts_s ? starts_s[i] : 0;
        if (!isfinite(r->stated_s[i]))
            return FAIL(error, REACH_ERROR_ARGUMENT, "the start of %s is not a number",
                        r->calibration->cameras[i].name);
        if (present >> i & 1) {
            r->views[r->count++] = (rig_view){.input = i, .camera = i};
            r->origin_s = fmax(r->origin_s, r->stated_s[i]);
        }
    }
    return r->count < 2 ? FAIL(error, REACH_ERROR_DATA, "3D takes at least two cameras") : REACH_OK;
}

void reach_rig_clear(rig *r) {
    for (rig_view *v = r->views; v < r->views + r->count; v++) {
        reach_recording_free(r->context, &v->recording);
        reach_free(r->context, v->directions);
        v->directions = NULL;
        v->subject = 0;
    }
}

reach_camera reach_rig_lens(const rig *r, const recording *made, size_t camera) {
    const reach_camera *lens = &r->calibration->cameras[camera];
    return made->width ? reach_camera_for_picture(lens, made->width, made->height) : *lens;
}

double reach_rig_tolerance_px(const rig *r, const reach_camera *lens, const trace *t) {
    return fmax(keypoint_tolerance_px(lens), r->tolerance * t->size_px);
}

reach_status reach_rig_cast_rays(rig *r, reach_error *error) {
    for (rig_view *v = r->views; v < r->views + r->count; v++) {
        const trace *t = subject_of(v);
        const reach_camera lens = reach_rig_lens(r, &v->recording, v->camera);
        reach_free(r->context, v->directions);
        v->directions = reach_allocate(r->context, t->keypoints.count + 1, sizeof *v->directions);
        if (!v->directions)
            return OUT_OF_MEMORY(error);
        for (size_t i = 0; i < t->keypoints.count; i++) {
            const keypoint k = t->keypoints.items[i];
            v->directions[i] =
                k.confidence > 0 ? reach_camera_direction(&lens, pixel_of(k)) : UNSEEN;
        }
    }
    return REACH_OK;
}

void reach_rig_moments(const rig *r, double times_s[MOMENTS]) {
    double firsts_s[REACH_MAX_CAMERAS] = {0}, lasts_s[REACH_MAX_CAMERAS] = {0};
    size_t count = 0;
    for (const rig_view *v = r->views; v < r->views + r->count; v++) {
        const trace *t = v->recording.traces;
        if (v->recording.trace_count) {
            firsts_s[count] = t->times_s.items[0] + start_of(r, v);
            lasts_s[count++] = t->times_s.items[t->times_s.count - 1] + start_of(r, v);
        }
    }
    const double first_s = reach_median(firsts_s, max_size(count, 1)),
                 last_s = reach_median(lasts_s, max_size(count, 1));
    for (size_t i = 0; i < MOMENTS; i++)
        times_s[i] = first_s + (last_s - first_s) * ((double)i + 0.5) / MOMENTS;
}

enum { NOSE, LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_HIP, RIGHT_HIP, LEFT, RIGHT, LANDMARKS };

/* The cosine between the way that the nose points and the way that left and up say it should. */
static double facing(const rig *r, const size_t *cameras, const size_t *subjects,
                     const size_t landmarks[LANDMARKS], double time_s) {
    ray rays[LANDMARKS][REACH_MAX_CAMERAS] = {0};
    reach_point p[LANDMARKS], pictures_up = {0};
    for (size_t i = 0; i < r->count; i++) {
        const recording *made = &r->views[i].recording;
        const reach_camera lens = reach_rig_lens(r, made, cameras[i]);
        person seen;
        if (!made->trace_count || !reach_trace_sample(made, &made->traces[subjects[i]],
                                                      time_s - start_of(r, &r->views[i]), &seen))
            continue;
        pictures_up = minus(pictures_up, lens.rotation[1]);
        for (size_t k = 0; k < LANDMARKS; k++) {
            const keypoint at = seen.keypoints[landmarks[k]];
            rays[k][i] = reach_camera_ray(&lens, pixel_of(at), at.confidence,
                                          ROUGH * keypoint_tolerance_px(&lens));
        }
    }
    for (size_t k = 0; k < LANDMARKS; k++)
        p[k] = reach_intersect_robustly(rays[k], r->count, &(uint32_t){0});
    const reach_point neck = between(p[LEFT_SHOULDER], p[RIGHT_SHOULDER], 0.5),
                      trunk = minus(neck, between(p[LEFT_HIP], p[RIGHT_HIP], 0.5)),
                      ahead = cross(minus(p[LEFT], p[RIGHT]), is_seen(trunk) ? trunk : pictures_up);
    return dot(unit(ahead), unit(minus(p[NOSE], neck)));
}

int reach_rig_handedness(const rig *r, const size_t *cameras, const size_t *subjects, size_t left) {
    static const char *const names[LEFT] = {"Nose", "LShoulder", "RShoulder", "LHip", "RHip"};
    static const double min_cosine = 0.15;
    size_t landmarks[LANDMARKS];
    for (size_t k = 0; k < LEFT; k++)
        if ((landmarks[k] = reach_find_keypoint(r->skeleton, names[k])) == r->skeleton->count)
            return 0;
    landmarks[LEFT] = left;
    landmarks[RIGHT] = r->skeleton->opposite[left];
    double times_s[MOMENTS];
    int forwards = 0, backwards = 0;
    reach_rig_moments(r, times_s);
    for (size_t i = 0; i < MOMENTS; i++) {
        const double cosine = facing(r, cameras, subjects, landmarks, times_s[i]);
        forwards += cosine > min_cosine;
        backwards += cosine < -min_cosine;
    }
    return (forwards > 4 * backwards + 2) - (backwards > 4 * forwards + 2);
}
