/* Finds an arm and a trunk by the names that common marker sets give them. */
#include <stdio.h>
#include <string.h>

#include "base/words.h"
#include "kinematics/arm.h"

/* Each landmark's names, the best first, with spaces between. "A+B" is the mean of two markers,
 * and "*A" the mean of the left one and the right one. An arm's names leave out the side. */
static const char *const landmark_names[REACH_LANDMARKS] = {
    [REACH_SHOULDER] = "Shoulder SJC Acromion Acromium ACR SHO ShoulderTop SAE CAJ "
                       "ShoulderFront+ShoulderBack FrontShoulder+BackShoulder ShoulderBack",
    [REACH_ELBOW] = "Elbow EJC ElbowLat+ElbowMed ElbowLateral+ElbowMedial LatElbow+MedElbow "
                    "lElbow+mElbow ElbowOut+ElbowIn LEL+MEL HLE+HME LEE+MEE ELB+MELB "
                    "ELB ElbowLat ElbowLateral LatElbow lElbow ElbowOut LEL HLE LEE "
                    "HumerusEpicondyle",
    [REACH_WRIST] = "Wrist WJC WRA+WRB WristLat+WristMed WristLateral+WristMedial "
                    "LatWrist+MedWrist lWrist+mWrist WristOut+WristIn WristRadius+WristUlna "
                    "FAradius+FAulna Radius+Ulna RSP+USP LW+MW "
                    "WRA WRB WRI WristLat WristMed WristLateral LatWrist lWrist WristOut WristIn "
                    "WristTop WristRadius FAradius Radius RadiusStyloid RSP LW",
    [REACH_HAND] = "Hand FIN Hand2 HandOut+HandIn HandOut HM2",
    [REACH_TRUNK] = "Sternum CLAV STRN SJN Chest Clavicle *Sternum *Clavicle C7 CV7 Neck Thorax "
                    "SpineShoulder SpineThoracic2 SpineTop BackTop TV2",
    [REACH_PELVIS] = "*Hip *HJC MidHip CHip Pelvis Hip *ASIS+*PSIS *ASI+*PSI *IAS+*IPS "
                     "WaistLFront+WaistRFront+WaistLBack+WaistRBack *ASIS *ASI *IAS "
                     "WaistLFront+WaistRFront *PSIS *PSI SpineBase Sacrum SACR VSacral",
    [REACH_HEAD] = "Head Nose *FHD HeadFront FrontHead Forehead SGL *Head *Temple *Ear HeadTop "
                   "TopHead",
};

/* How one person's markers are named. */
typedef struct naming {
    const reach_trc *trc;
    reach_side side;    /* unknown for names without one */
    bool underscore;    /* the person's prefix ends in one, as in Qualisys, and not in a colon */
    const char *sample; /* one of the person's markers, or NULL for anyone's */
    bool others;        /* look among everyone else's instead */
} naming;

static size_t prefix_length(const naming *n, const char *name) {
    const char *end = n->underscore ? strchr(name, '_') : strrchr(name, ':');
    return end ? (size_t)(end - name) + 1 : 0;
}

/* Markers that a model added often have no prefix, so those are everyone's. */
static bool is_persons(const naming *n, const char *name) {
    const size_t length = prefix_length(n, name), own = n->sample ? prefix_length(n, n->sample) : 0;
    return !length || !own || (length == own && !memcmp(name, n->sample, length));
}

/* The side may come first or last, as a letter or a word. OpenCap adds "_study". */
static size_t find_marker(const naming *n, span stem, reach_side side) {
    static const char *const words[][2] = {{"", ""}, {"L", "Left"}, {"R", "Right"}};
    for (size_t form = 0; form < 5; form += side ? 1 : 4) {
        const char *word = words[side][form % 2];
        const bool last = form / 2 == 1;
        char name[64];
        snprintf(name, sizeof name, "%s%.*s%s", last ? "" : word, (int)span_length(stem), stem.at,
                 last        ? word
                 : form == 4 ? "study"
                             : "");
        for (size_t marker = 0; marker < n->trc->marker_count; marker++) {
            const char *own = n->trc->names[marker];
            if ((reach_same_name(own + prefix_length(n, own), name) ||
                 reach_same_name(own, name)) &&
                is_persons(n, own) != n->others)
                return marker;
        }
    }
    return n->trc->marker_count;
}

/* For one entry of the table. None unless the file has all of its markers. */
static reach_landmark find_markers(const naming *n, span entry, reach_side side) {
    reach_landmark found = {0};
    while (entry.at < entry.end) {
        const bool both = *entry.at == '*';
        const span stem = {.at = entry.at + both, .end = entry.at + strcspn(entry.at, "+ ")};
        for (int i = 0; i <= both; i++) {
            const size_t marker =
                find_marker(n, stem, both ? (reach_side)(REACH_SIDE_LEFT + i) : side);
            if (marker == n->trc->marker_count)
                return (reach_landmark){0};
            found.markers[found.count++] = marker;
        }
        entry.at = stem.end + (stem.end < entry.end);
    }
    return found;
}

/* A marker that is always at the origin was never measured, but for a shoulder that is the origin.
 */
static size_t frames_seen(const reach_trc *trc, reach_landmark landmark, size_t which) {
    size_t seen = 0;
    bool placed = which == REACH_SHOULDER;
    for (size_t frame = 0; landmark.count && frame < trc->frame_count; frame++) {
        const reach_point p = reach_landmark_at(trc, &landmark, frame);
        seen += is_seen(p);
        placed |= dot(p, p) > 0;
    }
    return placed ? seen : 0;
}

/* The first entry that is seen in half of the frames, or else the one that is seen most, which may
 * be never. */
static reach_landmark find_landmark(const naming *n, size_t which) {
    reach_landmark best = {0};
    size_t best_seen = 0;
    for (const char *at = landmark_names[which]; *at && 2 * best_seen < n->trc->frame_count;) {
        const span entry = {.at = at, .end = at + strcspn(at, " ")};
        at = entry.end + (*entry.end == ' ');
        const reach_landmark found =
            find_markers(n, entry, which < REACH_JOINTS ? n->side : REACH_SIDE_UNKNOWN);
        const size_t seen = frames_seen(n->trc, found, which);
        /* A medial marker is often hidden or taken off. The lateral one alone is then better. */
        const reach_landmark first = {.count = 1, .markers = {found.markers[0]}};
        if (found.count > 1 && 20 * seen < 19 * frames_seen(n->trc, first, which))
            continue;
        if (seen > best_seen || !best.count) {
            best = found;
            best_seen = seen;
        }
    }
    return best;
}

static reach_landmark find_seen(const naming *n, size_t which) {
    const reach_landmark found = find_landmark(n, which);
    return frames_seen(n->trc, found, which) ? found : (reach_landmark){0};
}

static bool has_elbow(naming n, reach_side side) {
    n.side = side;
    return find_landmark(&n, REACH_ELBOW).count;
}

/* Goes by the elbows. A prefix with an underscore is tried last, since "R_" looks like one. */
static reach_status choose_naming(naming *n, reach_error *error) {
    for (int underscore = 0; underscore < 2; underscore++) {
        n->underscore = underscore;
        const bool left = has_elbow(*n, REACH_SIDE_LEFT), right = has_elbow(*n, REACH_SIDE_RIGHT);
        if (left && right && !n->side)
            return FAIL(error, REACH_ERROR_UNSTATED, "it has both arms, so the side must be given");
        if (left || right) {
            n->side = n->side ? n->side : left ? REACH_SIDE_LEFT : REACH_SIDE_RIGHT;
            return REACH_OK;
        }
        if (has_elbow(*n, REACH_SIDE_UNKNOWN)) {
            n->side = REACH_SIDE_UNKNOWN;
            return REACH_OK;
        }
    }
    n->underscore = false;
    return REACH_OK;
}

static reach_status refuse_missing(const naming *n, size_t joint, reach_error *error) {
    static const char *const sides[] = {"", "left ", "right "}, *const joints[] = {
                                                                    "shoulder", "elbow", "wrist"};
    const reach_landmark unseen = find_landmark(n, joint);
    if (unseen.count)
        return FAIL(error, REACH_ERROR_DATA, "it has no frame with %.100s",
                    n->trc->names[unseen.markers[0]]);
    return FAIL(error, REACH_ERROR_NOT_FOUND, "it has no marker known as the %s%s, among %s",
                sides[n->side], joints[joint], reach_trc_list_markers(n->trc).text);
}

/* The naming under which the arm's shoulder or elbow is found, if there is one. */
static naming naming_of(const reach_arm *arm) {
    naming n = {.trc = arm->trc, .sample = arm->trc->names[arm->markers[REACH_ELBOW]]};
    for (int form = 0; form < 4; form++) {
        n.underscore = form / 2;
        n.side = form % 2 ? REACH_SIDE_RIGHT : REACH_SIDE_LEFT;
        for (size_t joint = REACH_SHOULDER; joint <= REACH_ELBOW; joint++) {
            const reach_landmark found = find_landmark(&n, joint);
            if (found.count && found.markers[0] == arm->markers[joint])
                return n;
        }
    }
    n.underscore = false;
    n.side = REACH_SIDE_UNKNOWN;
    return n;
}

static void find_trunk(naming n, reach_arm *arm) {
    arm->landmarks[REACH_TRUNK] = find_seen(&n, REACH_TRUNK);
    arm->landmarks[REACH_PELVIS] = find_seen(&n, REACH_PELVIS);
    arm->landmarks[REACH_HEAD] = find_seen(&n, REACH_HEAD);
    n.side = arm->side == REACH_SIDE_LEFT ? REACH_SIDE_RIGHT : REACH_SIDE_LEFT;
    const reach_landmark other = find_seen(&n, REACH_SHOULDER);
    const bool known = arm->side && other.markers[0] != arm->markers[REACH_SHOULDER];
    arm->landmarks[REACH_OTHER_SHOULDER] = known ? other : (reach_landmark){0};
}

/* A file may list two people with no prefixes. A name also repeats for a copy of a marker, or for
 * the pieces of its path, but those are never far apart in one frame. */
static reach_status check_name_is_unique(const reach_trc *trc, size_t marker, reach_error *error) {
    static const double apart_m = 0.1;
    for (size_t other = marker + 1; other < trc->marker_count; other++) {
        if (strcmp(trc->names[other], trc->names[marker]) != 0)
            continue;
        for (size_t frame = 0; frame < trc->frame_count; frame++)
            if (distance(*trc_point(trc, frame, marker), *trc_point(trc, frame, other)) > apart_m)
                return FAIL(error, REACH_ERROR_DATA,
                            "markers %zu and %zu are both named %.100s; rename one of them",
                            marker + 1, other + 1, trc->names[marker]);
    }
    return REACH_OK;
}

reach_status reach_arm_find_trunk(reach_arm *arm, reach_error *error) {
    TRY(reach_check_arm(arm, error));
    const naming n = naming_of(arm);
    arm->side = n.side ? n.side : arm->side;
    find_trunk(n, arm);
    return REACH_OK;
}

reach_status reach_arm_find(const reach_trc *trc, reach_side side, reach_arm *arm,
                            reach_error *error) {
    if ((unsigned)side > REACH_SIDE_RIGHT)
        return FAIL(error, REACH_ERROR_ARGUMENT, "the side must be left, right or unknown");
    naming n = {.trc = trc, .side = side};
    TRY(choose_naming(&n, error));
    const reach_landmark elbow = find_seen(&n, REACH_ELBOW);
    if (!elbow.count)
        return refuse_missing(&n, REACH_ELBOW, error);
    n.sample = trc->names[elbow.markers[0]];
    naming rest = n;
    rest.others = true;
    const reach_landmark second = find_seen(&rest, REACH_ELBOW);
    if (second.count)
        return FAIL(error, REACH_ERROR_NOT_FOUND,
                    "it has the arms of several people, with %.100s and %.100s", n.sample,
                    trc->names[second.markers[0]]);

    *arm = (reach_arm){.trc = trc, .side = n.side ? n.side : side};
    for (size_t joint = 0; joint < REACH_JOINTS; joint++) {
        const reach_landmark found = find_seen(&n, joint);
        if (!found.count && joint != REACH_HAND)
            return refuse_missing(&n, joint, error);
        arm->landmarks[joint] = found.count ? found : arm->landmarks[REACH_WRIST];
        arm->markers[joint] = arm->landmarks[joint].markers[0];
        TRY(check_name_is_unique(trc, arm->markers[joint], error));
    }
    find_trunk(n, arm);
    return REACH_OK;
}
