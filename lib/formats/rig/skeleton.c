#include "formats/rig/skeleton.h"

#include <stdio.h>
#include <string.h>

#include "base/words.h"

#define ARMS_RIGHT_FIRST "RShoulder", "RElbow", "RWrist", "LShoulder", "LElbow", "LWrist"
#define ARMS "LShoulder", "RShoulder", "LElbow", "RElbow", "LWrist", "RWrist"
#define LEGS "LHip", "RHip", "LKnee", "RKnee", "LAnkle", "RAnkle"
#define LEGS_AND_FACE \
    "RHip", "RKnee", "RAnkle", "LHip", "LKnee", "LAnkle", "REye", "LEye", "REar", "LEar"
#define COCO_17 "Nose", "LEye", "REye", "LEar", "REar", ARMS, LEGS
#define FEET "LBigToe", "LSmallToe", "LHeel", "RBigToe", "RSmallToe", "RHeel"

enum { COCO_KEYPOINTS = 17, WHOLE_BODY_KEYPOINTS = 133 };

typedef struct layout {
    const char *name, *alias;
    const char *keypoints[MAX_KEYPOINTS]; /* up to the first NULL */
    size_t estimated_count;               /* if more follow these */
} layout;

static const layout layouts[] = {
    {.name = "body25",
     .keypoints = {"Nose", "Neck", ARMS_RIGHT_FIRST, "CHip", LEGS_AND_FACE, FEET}},
    {.name = "body25b", .keypoints = {COCO_17, "Neck", "Head", FEET}},
    {.name = "coco", .keypoints = {"Nose", "Neck", ARMS_RIGHT_FIRST, LEGS_AND_FACE}},
    {.name = "coco17", .keypoints = {COCO_17}},
    {.name = "coco133",
     .alias = "wholebody",
     .keypoints = {COCO_17, FEET},
     .estimated_count = WHOLE_BODY_KEYPOINTS},
    {.name = "halpe26",
     .keypoints = {COCO_17, "Head", "Neck", "Hip", "LBigToe", "RBigToe", "LSmallToe", "RSmallToe",
                   "LHeel", "RHeel"}},
    {.name = "blazepose",
     .alias = "mediapipe",
     .keypoints = {"Nose",      "LEyeInner", "LEye",   "LEyeOuter", "REyeInner", "REye",
                   "REyeOuter", "LEar",      "REar",   "LMouth",    "RMouth",    ARMS,
                   "LPinky",    "RPinky",    "LIndex", "RIndex",    "LThumb",    "RThumb",
                   LEGS,        "LHeel",     "RHeel",  "LBigToe",   "RBigToe"}},
};

size_t reach_find_keypoint(const skeleton *s, const char *name) {
    size_t k = 0;
    while (k < s->count && strcmp(s->names[k], name) != 0)
        k++;
    return k;
}

static body_region region_of(const char *name) {
    if (strstr("Shoulder Elbow Wrist Pinky Index Thumb", name + 1))
        return REGION_ARMS;
    return strstr("Hip Knee Ankle Heel BigToe SmallToe", name + 1) ? REGION_LEGS : REGION_HEAD;
}

static skeleton skeleton_of(const layout *l) {
    skeleton s = {.name = l->name, .names = l->keypoints};
    while (s.count < MAX_KEYPOINTS && s.names[s.count])
        s.count++;
    s.estimated_count = max_size(s.count, l->estimated_count);
    for (size_t k = 0; k < s.count; k++) {
        const char *name = s.names[k];
        char other[16];
        snprintf(other, sizeof other, "%c%s", *name == 'L' ? 'R' : 'L', name + 1);
        s.opposite[k] = (uint8_t)(strchr("LR", *name) ? reach_find_keypoint(&s, other) : k);
        s.regions[k] = region_of(name);
    }
    return s;
}

bool reach_skeleton_at(size_t index, skeleton *found) {
    if (index >= COUNT_OF(layouts))
        return false;
    *found = skeleton_of(&layouts[index]);
    return true;
}

reach_status reach_find_skeleton(const char *name, skeleton *found, reach_error *error) {
    for (const layout *l = layouts; name && l < layouts + COUNT_OF(layouts); l++)
        if (reach_same_name(name, l->name) || (l->alias && reach_same_name(name, l->alias))) {
            *found = skeleton_of(l);
            return REACH_OK;
        }
    return FAIL(error, REACH_ERROR_ARGUMENT,
                "the skeleton must be blazepose, body25, body25b, coco, coco17, coco133 or "
                "halpe26, not '%.40s'",
                name ? name : "");
}

reach_status reach_check_keypoint_count(const skeleton *s, size_t numbers, reach_error *error) {
    /* The whole body starts with COCO's keypoints. */
    if (numbers == 3 * s->estimated_count ||
        (s->count == COCO_KEYPOINTS && numbers == (size_t)3 * WHOLE_BODY_KEYPOINTS))
        return REACH_OK;
    char fitting[64] = "";
    for (const layout *l = layouts; l < layouts + COUNT_OF(layouts); l++)
        if (3 * skeleton_of(l).estimated_count == numbers)
            snprintf(strchr(fitting, '\0'), sizeof fitting - strlen(fitting), "%s%s",
                     *fitting ? " or " : "; the skeleton may be ", l->name);
    return FAIL(error, REACH_ERROR_DATA,
                "a person has %zu numbers, but this skeleton's %zu keypoints take %zu%s", numbers,
                s->estimated_count, 3 * s->estimated_count, fitting);
}
