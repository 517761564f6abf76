/* Choosing an arm on the command line. */
#include <string.h>

#include "movement.h"

enum { MAX_NAMES = 256 * REACH_MAX_LANDMARK_MARKERS }; /* bytes, for one landmark */

reach_status option_side(const invocation *call, reach_side *side, reach_error *error) {
    int index = -1;
    TRY(option_choice(call, "side", (const char *[]){"left", "right", NULL}, &index, error));
    *side = index < 0 ? REACH_SIDE_UNKNOWN : index ? REACH_SIDE_RIGHT : REACH_SIDE_LEFT;
    return REACH_OK;
}

/* One name, or several with "+" between them. A name may itself have a "+". */
static reach_status find_landmark(const reach_trc *trc, const char *names, reach_landmark *landmark,
                                  reach_error *error) {
    *landmark = (reach_landmark){.count = 1, .markers = {reach_trc_find(trc, names)}};
    if (landmark->markers[0] < trc->marker_count)
        return REACH_OK;
    landmark->count = 0;
    for (const char *at = names; at; at = strchr(at, '+') ? strchr(at, '+') + 1 : NULL) {
        char name[MAX_NAMES];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "+"), at);
        const size_t marker = reach_trc_find(trc, name);
        if (marker == trc->marker_count)
            return FAIL(error, REACH_ERROR_NOT_FOUND, "it has no marker '%.100s', among %s", name,
                        reach_trc_list_markers(trc).text);
        if (landmark->count == REACH_MAX_LANDMARK_MARKERS)
            return USAGE_ERROR(error, "--markers takes the mean of %d markers at most",
                               REACH_MAX_LANDMARK_MARKERS);
        landmark->markers[landmark->count++] = marker;
    }
    return REACH_OK;
}

static reach_status find_named(const char *markers, reach_arm *arm, reach_error *error) {
    size_t count = 1;
    for (const char *at = markers; *at; at++)
        count += *at == ',';
    if (count != REACH_JOINTS && count != REACH_JOINTS - 1)
        return USAGE_ERROR(error, "--markers takes a shoulder, an elbow, a wrist and perhaps a "
                                  "hand, with commas between them");
    for (size_t joint = 0; joint < REACH_JOINTS; joint++) {
        char names[MAX_NAMES];
        snprintf(names, sizeof names, "%.*s", (int)strcspn(markers, ","), markers);
        TRY(find_landmark(arm->trc, names, &arm->landmarks[joint], error));
        arm->markers[joint] = arm->landmarks[joint].markers[0];
        if (joint + 1 < count) /* otherwise the wrist is read again, as the hand */
            markers += strcspn(markers, ",") + 1;
    }
    return reach_arm_find_trunk(arm, error);
}

/* With a `selection`, of two arms it takes the one that moves there. */
static reach_status find_arm(const invocation *call, const char *path, bool takes_markers,
                             const reach_selection *selection, reach_trc *trc, reach_arm *arm,
                             reach_error *error) {
    *trc = (reach_trc){0};
    *arm = (reach_arm){.trc = trc};
    TRY(option_side(call, &arm->side, error));
    TRY(reach_trc_load(call->context, path, trc, error));
    if (takes_markers && option(call, "markers"))
        return name_file(find_named(option(call, "markers"), arm, error), path, error);
    const reach_status status = name_file(
        selection && !arm->side ? reach_arm_find_moving(call->context, trc, *selection, arm, error)
                                : reach_arm_find(trc, arm->side, arm, error),
        path, error);
    if (status == REACH_ERROR_UNSTATED)
        return advise(status, error, "add --side left or --side right");
    if (status == REACH_ERROR_NOT_FOUND && takes_markers)
        return advise(status, error, "name the arm with --markers SHOULDER,ELBOW,WRIST[,HAND]");
    return status;
}

reach_status load_arm(const invocation *call, const char *path, bool takes_markers, reach_trc *trc,
                      reach_arm *arm, reach_error *error) {
    return find_arm(call, path, takes_markers, NULL, trc, arm, error);
}

reach_status load_moving_arm(const invocation *call, const char *path, reach_selection selection,
                             reach_trc *trc, reach_arm *arm, reach_error *error) {
    return find_arm(call, path, true, &selection, trc, arm, error);
}

json_t *landmark_json(const reach_arm *arm, size_t which) {
    const reach_landmark *landmark = &arm->landmarks[which];
    char names[MAX_NAMES] = "";
    for (size_t i = 0; i < landmark->count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? "+" : "",
                 arm->trc->names[landmark->markers[i]]);
    return landmark->count ? json_text(names) : json_null();
}
