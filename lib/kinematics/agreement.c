/* How far one system's arm is from another's. */
#include <stdio.h>

#include "kinematics/alignment.h"
#include "kinematics/arm.h"
#include "kinematics/concordance.h"
#include "kinematics/paths.h"

typedef struct differences {
    size_t frames;
    tally distance[REACH_JOINTS];
    paired_tally hand_speed, shoulder_speed, elbow_angle;
} differences;

/* Between frames, linearly. */
static reach_point point_at(const reach_trc *trc, const reach_point *path, double time_s) {
    const double at = (time_s - trc->first_s) * trc->rate_hz, nearest = round(at);
    const bool on_frame = fabs(at - nearest) < 0.05; /* times in files are rounded */
    const double before = on_frame ? nearest : floor(at);
    if (!(before >= 0 && before + !on_frame < (double)trc->frame_count))
        return UNSEEN;
    const reach_point p = path[(size_t)before];
    return on_frame ? p : between(p, path[(size_t)before + 1], at - before);
}

/* Both arms at the measured one's times. What either lacks is taken from both, so that the filter
 * treats them alike. Only the reference loses its glitches: the measured arm's are errors. */
static reach_status pair_up(const reach_context *context, const reach_arm_pair *pair,
                            const arm_paths *ours, const arm_paths *theirs, reach_error *error) {
    const reach_arm *a = &pair->measured, *b = &pair->reference;
    const bool hands = a->markers[REACH_HAND] != a->markers[REACH_WRIST] &&
                       b->markers[REACH_HAND] != b->markers[REACH_WRIST];
    reach_point *reference = reach_allocate(context, b->trc->frame_count, sizeof *reference);
    reach_status status = reference ? REACH_OK : OUT_OF_MEMORY(error);
    for (size_t joint = 0; status == REACH_OK && joint < REACH_JOINTS; joint++) {
        const size_t which = joint == REACH_HAND && !hands ? REACH_WRIST : joint;
        const reach_landmark measured = reach_arm_landmark(a, which);
        status = reach_arm_path(context, b, which, reference, error);
        for (size_t i = 0; status == REACH_OK && i < ours->count; i++) {
            const double time_s = a->trc->first_s + (double)i / ours->rate_hz + pair->offset_s;
            const reach_point p = reach_landmark_at(a->trc, &measured, i),
                              q = point_at(b->trc, reference, time_s);
            ours->joints[joint][i] = is_seen(q) ? p : UNSEEN;
            theirs->joints[joint][i] = is_seen(p) ? q : UNSEEN;
        }
    }
    reach_free(context, reference);
    return status;
}

static reach_status compare(int alignment, const arm_paths *ours, const arm_paths *theirs,
                            differences *d, reach_error *error) {
    size_t frames = 0;
    for (size_t i = 0; i < ours->count; i++)
        frames += !isnan(reach_elbow_angle_at(ours, i));
    if (frames < 3)
        return FAIL(error, REACH_ERROR_DATA,
                    "the two recordings have the arm at the same time in under three frames");
    d->frames += frames;
    /* The paths of shoulder, elbow and wrist lie one after another. */
    const affine map =
        reach_align(alignment, ours->joints[0], theirs->joints[0], REACH_HAND * ours->count);
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        for (size_t i = 0; i < ours->count; i++)
            tally_add(&d->distance[joint], distance(apply_affine(&map, ours->joints[joint][i]),
                                                    theirs->joints[joint][i]));

    const reach_movement_settings paper = REACH_MOVEMENT_PAPER;
    reach_paths_smooth(ours, paper.cutoff_hz);
    reach_paths_smooth(theirs, paper.cutoff_hz);
    for (size_t i = 0; i < ours->count; i++) {
        paired_tally_add(&d->hand_speed, reach_speed_at(ours, REACH_HAND, i),
                         reach_speed_at(theirs, REACH_HAND, i));
        paired_tally_add(&d->shoulder_speed, reach_speed_at(ours, REACH_SHOULDER, i),
                         reach_speed_at(theirs, REACH_SHOULDER, i));
        paired_tally_add(&d->elbow_angle, reach_elbow_angle_at(ours, i),
                         reach_elbow_angle_at(theirs, i));
    }
    return REACH_OK;
}

static reach_status add_pair(const reach_context *context, const reach_arm_pair *pair,
                             int alignment, differences *d, reach_error *error) {
    TRY(reach_check_arm(&pair->measured, error));
    TRY(reach_check_arm(&pair->reference, error));
    TRY(blame(reach_check_arm_size(&pair->measured, error), "the measured arm", error));
    TRY(blame(reach_check_arm_size(&pair->reference, error), "the reference", error));
    const reach_trc *trc = pair->measured.trc;
    arm_paths ours, theirs = {0};
    reach_status status =
        reach_paths_create(context, REACH_JOINTS, trc->frame_count, trc->rate_hz, &ours, error);
    if (status == REACH_OK)
        status = reach_paths_create(context, REACH_JOINTS, trc->frame_count, trc->rate_hz, &theirs,
                                    error);
    if (status == REACH_OK)
        status = pair_up(context, pair, &ours, &theirs, error);
    if (status == REACH_OK)
        status = compare(alignment, &ours, &theirs, d, error);
    reach_paths_free(context, &ours);
    reach_paths_free(context, &theirs);
    return status;
}

reach_status reach_agree_with_concordance(reach_context *context, const reach_arm_pair *pairs,
                                          size_t count, int alignment, reach_agreement *agreement,
                                          reach_frame_concordance *concordance,
                                          reach_error *error) {
    if (alignment < REACH_ALIGN_NONE || alignment > REACH_ALIGN_RIGID)
        return FAIL(error, REACH_ERROR_ARGUMENT, "the alignment must be none, affine or rigid");
    differences d = {0};
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "pair %zu", i + 1);
        const reach_status status = add_pair(context, &pairs[i], alignment, &d, error);
        TRY(count > 1 ? blame(status, name, error) : status);
    }
    *agreement = (reach_agreement){.frames = d.frames,
                                   .hand_speed_m_s = spread_of(d.hand_speed.difference),
                                   .shoulder_speed_m_s = spread_of(d.shoulder_speed.difference),
                                   .elbow_angle_deg = spread_of(d.elbow_angle.difference)};
    for (size_t joint = 0; joint < REACH_JOINTS; joint++)
        agreement->distance_m[joint] = spread_of(d.distance[joint]);
    *concordance = (reach_frame_concordance){
        .hand_speed_m_s = reach_concordance_of_tally(d.hand_speed),
        .shoulder_speed_m_s = reach_concordance_of_tally(d.shoulder_speed),
        .elbow_angle_deg = reach_concordance_of_tally(d.elbow_angle)};
    return REACH_OK;
}

reach_status reach_agree(reach_context *context, const reach_arm_pair *pairs, size_t count,
                         int alignment, reach_agreement *agreement, reach_error *error) {
    reach_frame_concordance unused;
    return reach_agree_with_concordance(context, pairs, count, alignment, agreement, &unused,
                                        error);
}
