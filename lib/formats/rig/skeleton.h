/* What a pose estimator finds of a person, and which keypoint is which. */
#ifndef REACH_FORMATS_SKELETON_H
#define REACH_FORMATS_SKELETON_H

#include "base/common.h"

enum { MAX_KEYPOINTS = 33, MAX_PEOPLE = 16 };

typedef struct keypoint {
    float x, y,
        confidence; /* pixels, and 0 to 1. A confidence of 0 is for one that was not found */
} keypoint;

typedef struct person {
    keypoint keypoints[MAX_KEYPOINTS];
} person;

/* An estimator confuses left and right in each of these by itself. */
typedef enum body_region { REGION_HEAD, REGION_ARMS, REGION_LEGS, REGIONS } body_region;

typedef struct skeleton {
    const char *name;
    size_t count;
    const char *const *names;        /* Pose2Sim's */
    size_t estimated_count;          /* an estimator may give more, after those that are kept */
    uint8_t opposite[MAX_KEYPOINTS]; /* on the other side; one on the midline is its own */
    body_region regions[MAX_KEYPOINTS];
} skeleton;

/* The known skeletons, in turn. False past the last. */
bool reach_skeleton_at(size_t index, skeleton *found);
reach_status reach_find_skeleton(const char *name, skeleton *found, reach_error *error);
/* The keypoint of that name, or `count`. */
size_t reach_find_keypoint(const skeleton *s, const char *name);
/* Whether the skeleton can be read from an estimator that gives so many numbers, three a keypoint.
 */
reach_status reach_check_keypoint_count(const skeleton *s, size_t numbers, reach_error *error);

#endif
