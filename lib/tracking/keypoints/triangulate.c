/* Brings the recordings into agreement, triangulates them, and checks the result. */
#include <string.h>

#include "tracking/keypoints/keypoints.h"
#include "tracking/keypoints/proportions.h"
#include "tracking/result.h"

enum { MAX_ROUNDS = 4 };

static const double max_trim_s = 0.5;
/* The part of the frames in which the views may disagree on both arms. An estimator guesses at arms
 * that are hidden, so a sound rig may lose half. */
static const double max_disputed = 0.75;

reach_status reach_keypoint_rig(reach_context *context, const reach_keypoints *settings,
                                const skeleton *body, uint32_t present, rig **made,
                                reach_error *error) {
    rig *r = *made = reach_allocate_zeroed(context, 1, sizeof *r);
    if (!r)
        return OUT_OF_MEMORY(error);
    r->context = context;
    r->calibration = settings->calibration;
    r->skeleton = body;
    r->pairing = settings->pairing;
    r->tolerance = 0.03;
    return reach_rig_start(r, present, settings->starts_s, error);
}

/* An estimator guesses a little way past the picture's edge, but not for most of a person. */
static reach_status check_pixels(const rig *r, const rig_view *v, reach_error *error) {
    const reach_camera lens = reach_rig_lens(r, &v->recording, v->camera);
    const trace *t = subject_of(v);
    size_t outside = 0, tiny = 0, confident = 0;
    for (const keypoint *k = t->keypoints.items; k && k < t->keypoints.items + t->keypoints.count;
         k++)
        if (k->confidence > 0.5F) {
            confident++;
            outside += k->x > 1.1 * (double)lens.width || k->y > 1.1 * (double)lens.height;
            tiny += fabsf(k->x) < 2 && fabsf(k->y) < 2;
        }
    const bool beyond = outside >= 8 * t->times_s.count && 2 * outside > confident;
    if (!beyond && 2 * tiny <= confident)
        return REACH_OK;
    return FAIL(error, REACH_ERROR_DATA,
                "the calibration does not fit the video's size: %s is calibrated at %zux%zu, but "
                "%s has %s",
                lens.name, lens.width, lens.height, v->recording.name,
                beyond ? "a person outside that" : "keypoints from 0 to 1, and not in pixels");
}

/* A recording agrees with its own copy at every moment, and so passes the other checks. */
static reach_status check_distinct(const rig *r, reach_error *error) {
    for (const rig_view *v = r->views; v < r->views + r->count; v++)
        for (const rig_view *other = r->views; other < v; other++) {
            const trace *a = subject_of(v), *b = subject_of(other);
            if (a->keypoints.count && a->keypoints.count == b->keypoints.count &&
                !memcmp((const void *)a->keypoints.items, (const void *)b->keypoints.items,
                        a->keypoints.count * sizeof(keypoint)))
                return FAIL(error, REACH_ERROR_DATA,
                            "%s and %s have the same keypoints, so one is a copy of the other",
                            other->recording.name, v->recording.name);
        }
    return REACH_OK;
}

/* One round of mending. A fault that is found does not stop it, and the first is the likeliest. */
static reach_status mend(rig *r, bool with_pairing, bool *changed, reach_error *error) {
    reach_status status = with_pairing ? reach_pair_views(r, changed, error) : REACH_OK;
    if (status != REACH_OK && status != REACH_ERROR_DATA)
        return status;
    for (size_t i = 0; status == REACH_OK && i < r->count; i++)
        status = check_pixels(r, &r->views[i], error);
    TRY(reach_rig_cast_rays(r, error));
    reach_error untimely;
    const reach_status timing = reach_synchronise(r, UINT32_MAX, changed, &untimely);
    if (timing != REACH_OK && timing != REACH_ERROR_DATA)
        return FAIL(error, timing, "%s", untimely.message);
    TRY(status);
    /* Sides come last, since a late camera's arm may be where the other arm is now. */
    TRY(reach_match_sides(r, changed, error));
    return timing == REACH_OK ? timing : FAIL(error, timing, "%s", untimely.message);
}

/* Each step is misled by the faults that the others mend. So they are repeated until none finds
 * anything to change, and only then does a failure stand. */
static reach_status align(rig *r, bool with_pairing, reach_error *error) {
    for (int round = 1;; round++) {
        bool changed = false;
        reach_error failure;
        const reach_status status = mend(r, with_pairing, &changed, &failure);
        if (!changed || round == MAX_ROUNDS || (status != REACH_OK && status != REACH_ERROR_DATA))
            return status == REACH_OK ? status : FAIL(error, status, "%s", failure.message);
    }
}

/* For as long as two cameras run, from the shared time 0 on. The joints step when a camera joins or
 * leaves, so a short end that a shifted camera lacks is left out. */
static reach_status make_frames(const rig *r, double rate_hz, reach_trc *trc, reach_error *error) {
    double froms[REACH_MAX_CAMERAS], tos[REACH_MAX_CAMERAS];
    double firsts[2] = {INFINITY, INFINITY}, lasts[2] = {-1, -1};
    for (size_t i = 0; i < r->count; i++) {
        const rig_view *v = &r->views[i];
        froms[i] = ceil((v->recording.first_s + start_of(r, v)) * rate_hz - 0.01);
        tos[i] = floor((v->recording.last_s + start_of(r, v)) * rate_hz + 0.01);
        firsts[1] = fmin(firsts[1], fmax(firsts[0], froms[i]));
        firsts[0] = fmin(firsts[0], froms[i]);
        lasts[1] = fmax(lasts[1], fmin(lasts[0], tos[i]));
        lasts[0] = fmax(lasts[0], tos[i]);
    }
    const double from = fmax(firsts[1], 0), to = lasts[1],
                 trim = fmin(max_trim_s * rate_hz, (to - from) / 3);
    double first = from, last = to;
    for (size_t i = 0; i < r->count; i++)
        if (r->views[i].shift_s != 0) {
            first = froms[i] <= from + trim ? fmax(first, froms[i]) : first;
            last = tos[i] >= to - trim ? fmin(last, tos[i]) : last;
        }
    const double frames = last - first + 1;
    if (!(frames >= 1 && frames <= REACH_MAX_FRAMES))
        return FAIL(error, REACH_ERROR_DATA, "by their frames' numbers, the cameras share %s",
                    frames < 1 ? "no frame" : "more than 1000000 frames");
    TRY(reach_trc_create(r->context, r->skeleton->names, r->skeleton->count, (size_t)frames,
                         rate_hz, trc, error));
    trc->first_s = first / rate_hz;
    return REACH_OK;
}

/* From hips to shoulders, or from shoulders to the nose if a table hides the hips. */
static reach_point find_trunk(const reach_trc *trc) {
    static const char *const bones[][2] = {
        {"LHip", "LShoulder"}, {"RHip", "RShoulder"}, {"LShoulder", "Nose"}, {"RShoulder", "Nose"}};
    reach_point sum = {0};
    for (size_t i = 0; i < COUNT_OF(bones) && (i != 2 || norm(sum) == 0); i++) {
        const size_t low = reach_trc_find(trc, bones[i][0]),
                     high = reach_trc_find(trc, bones[i][1]);
        for (size_t frame = 0; frame < trc->frame_count; frame++) {
            const reach_point bone =
                minus(*trc_point(trc, frame, high), *trc_point(trc, frame, low));
            sum = is_seen(bone) ? plus(sum, bone) : sum;
        }
    }
    return unit(sum);
}

/* A mask of the views that show all three joints of the subject's arm. */
static uint32_t views_showing(const rig *r, const size_t joints[3], double time_s) {
    uint32_t views = 0;
    for (size_t i = 0; i < r->count; i++) {
        const rig_view *v = &r->views[i];
        person seen;
        bool whole =
            reach_trace_sample(&v->recording, subject_of(v), time_s - start_of(r, v), &seen);
        for (size_t j = 0; j < 3; j++)
            whole = whole && seen.keypoints[joints[j]].confidence > 0;
        views |= (uint32_t)whole << i;
    }
    return views;
}

/* Where two views disagree and no third decides, the joint is dropped, and adds no reprojection
 * error. The joints that remain fit by chance, so it is the dropped ones that show the fault. */
static reach_status check_arms_agree(const rig *r, const reach_trc *trc, reach_error *error) {
    static const char *const names[2][3] = {{"LShoulder", "LElbow", "LWrist"},
                                            {"RShoulder", "RElbow", "RWrist"}};
    size_t joints[2][3], shown = 0, lost = 0;
    for (size_t i = 0; i < 6; i++)
        joints[i / 3][i % 3] = reach_find_keypoint(r->skeleton, names[i / 3][i % 3]);
    uint32_t example = 0;
    for (size_t frame = 0; frame < trc->frame_count; frame++) {
        bool found = false;
        for (size_t side = 0; side < 2; side++)
            found |= is_seen(*trc_point(trc, frame, joints[side][0])) &&
                     is_seen(*trc_point(trc, frame, joints[side][1])) &&
                     is_seen(*trc_point(trc, frame, joints[side][2]));
        shown += found;
        for (size_t side = 0; !found && side < 2; side++) {
            const uint32_t views =
                views_showing(r, joints[side], trc->first_s + (double)frame / trc->rate_hz);
            if (views & (views - 1)) {
                example = views;
                shown++;
                lost++;
                break;
            }
        }
    }
    if ((double)lost <= max_disputed * (double)shown)
        return REACH_OK;
    const rig_view *a = &r->views[__builtin_ctz(example)],
                   *b = &r->views[__builtin_ctz(example & (example - 1))];
    return FAIL(error, REACH_ERROR_DATA,
                "%s (%s) and %s (%s) disagree on the arms in %zu of the %zu frames that show "
                "one: " RIG_FAULT_CAUSES,
                camera_name(r, a), a->recording.name, camera_name(r, b), b->recording.name, lost,
                shown);
}

static reach_status reconstruct(watch *w, rig *r, bool with_pairing, double rate_hz,
                                reach_reconstruction *result, reach_error *error) {
    reach_reconstruction_free(r->context, result);
    *result = (reach_reconstruction){0};
    TRY(align(r, with_pairing, error));
    TRY(make_frames(r, rate_hz, &result->trc, error));
    return reach_follow_subject(w, r, result, error);
}

reach_status reach_triangulate_rig(watch *w, rig *r, double rate_hz, reach_up up,
                                   reach_reconstruction *result, reach_error *error) {
    reach_context *context = r->context;
    TRY(check_distinct(r, error));
    TRY(reach_follow_sides(r, error));
    TRY(reconstruct(w, r, true, rate_hz, result, error));
    /* The views may have been aligned by a bystander, who tells little by standing still. */
    if (reach_rig_take_subject(r, &result->trc))
        TRY(reconstruct(w, r, false, rate_hz, result, error));
    TRY(reach_measure_result(context, result, error));
    TRY(reach_rig_report(r, UINT32_MAX, result, error));
    TRY(reach_check_proportions(context, r->skeleton, &result->trc, error));
    TRY(check_arms_agree(r, &result->trc, error));
    return reach_finish_result(find_trunk(&result->trc), up, result, error);
}
