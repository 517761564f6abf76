/* What only a C program can do with an arm: fill it by hand, and ask for a landmark's path. */
#include <stdio.h>
#include <string.h>

#include "kinematics/arm.h"

enum { FRAMES = 60, SHO = 0, ELB, WRA, WRB, STERNUM, OTHER, MARKERS };

static int failures;

#define CHECK(condition) check(condition, #condition)
static void check(bool holds, const char *condition) {
    if (!holds)
        printf("failed: %s\n", condition);
    failures += !holds;
}

/* All markers move along x together. The two on the wrist also part, so they differ in speed. */
static void move(const reach_trc *trc) {
    static const double heights_m[MARKERS] = {1, 0.7, 0.45, 0.45, 0.95, 1};
    for (size_t frame = 0; frame < FRAMES; frame++)
        for (size_t marker = 0; marker < MARKERS; marker++)
            *trc_point(trc, frame, marker) = (reach_point){
                .x = (marker == WRB ? 0.6 : 0.5) * (double)frame / FRAMES, .y = heights_m[marker]};
}

static bool has_speed(reach_context *context, const reach_arm *arm, double speed_m_s) {
    reach_movement m;
    const bool right =
        reach_movement_measure(context, arm, (reach_movement_settings)REACH_MOVEMENT_CURRENT, &m,
                               NULL) == REACH_OK &&
        fabs(m.hand_speed_m_s.mean - speed_m_s) < 0.005;
    reach_movement_free(context, &m);
    return right;
}

static void check_filling_by_hand(reach_context *context, const reach_trc *trc) {
    reach_arm arm = {trc, {SHO, ELB, WRA, WRA}}; /* as programs of release 0.2 write it */
    CHECK(has_speed(context, &arm, 0.5));
    memset(arm.landmarks, 0xa5, sizeof arm.landmarks); /* as if left uninitialised */
    CHECK(has_speed(context, &arm, 0.5));
    CHECK(reach_arm_find_trunk(&arm, NULL) == REACH_OK && arm.side == REACH_SIDE_RIGHT);
    CHECK(reach_arm_landmark(&arm, REACH_OTHER_SHOULDER).markers[0] == OTHER);

    CHECK(reach_arm_find(trc, REACH_SIDE_LEFT, &arm, NULL) == REACH_ERROR_NOT_FOUND);
    CHECK(reach_arm_find(trc, REACH_SIDE_UNKNOWN, &arm, NULL) == REACH_OK);
    CHECK(has_speed(context, &arm, 0.55));
    arm.markers[REACH_HAND] = WRB;
    CHECK(has_speed(context, &arm, 0.6));
}

static void check_paths(reach_context *context, const reach_trc *trc) {
    trc_point(trc, 10, STERNUM)->z += 0.2;
    for (size_t frame = 30; frame < 50; frame++)
        *trc_point(trc, frame, STERNUM) = *trc_point(trc, 29, STERNUM);
    reach_arm arm;
    reach_point trunk[FRAMES], pelvis[FRAMES];
    const bool found = reach_arm_find(trc, REACH_SIDE_RIGHT, &arm, NULL) == REACH_OK &&
                       reach_arm_path(context, &arm, REACH_TRUNK, trunk, NULL) == REACH_OK &&
                       reach_arm_path(context, &arm, REACH_PELVIS, pelvis, NULL) == REACH_OK;
    CHECK(found);
    for (size_t frame = 0; found && frame < FRAMES; frame++) {
        const bool gap = frame == 10 || (frame >= 30 && frame < 50);
        CHECK(gap ? !is_seen(trunk[frame])
                  : distance(trunk[frame], *trc_point(trc, frame, STERNUM)) == 0);
        CHECK(!is_seen(pelvis[frame]));
    }
}

int main(void) {
    static const char *const names[MARKERS] = {"RSHO", "RELB", "RWRA", "RWRB", "STRN", "LSHO"};
    reach_context *context;
    reach_trc trc;
    if (reach_context_create(&(reach_settings){.threads = 1}, &context, NULL) != REACH_OK ||
        reach_trc_create(context, names, MARKERS, FRAMES, FRAMES, &trc, NULL) != REACH_OK)
        return 1;
    move(&trc);
    check_filling_by_hand(context, &trc);
    check_paths(context, &trc);
    reach_trc_free(context, &trc);
    reach_context_destroy(context);
    return failures > 0;
}
