/* OpenPose's JSON: a folder for each camera, with a file for each frame. */
#ifndef REACH_FORMATS_OPENPOSE_H
#define REACH_FORMATS_OPENPOSE_H

#include "formats/file.h"
#include "reach/tracking.h"

enum { MAX_KEYPOINTS = 26, MAX_PEOPLE = 16 };

typedef struct skeleton {
    const char *name;
    const char *keypoints[MAX_KEYPOINTS]; /* under Pose2Sim's names, up to the first NULL */
} skeleton;

reach_status reach_find_skeleton(const char *name, const skeleton **found, size_t *keypoint_count,
                                 reach_error *error);

typedef struct numbered_file {
    size_t number;
    char *name;
} numbered_file;

typedef LIST(numbered_file) numbered_files;

/* In the order of their numbers. Free the list even after a failure. */
reach_status reach_list_keypoints(const reach_context *context, const char *folder,
                                  numbered_files *files, reach_error *error);
void reach_free_files(const reach_context *context, numbered_files *files);

typedef struct person {
    reach_pixel keypoints[MAX_KEYPOINTS];
    double confidence[MAX_KEYPOINTS]; /* 0 for one that was not found */
} person;

/* Keeps the most confident people, if there are too many. */
reach_status reach_read_people(const reach_context *context, const char *folder, const char *name,
                               size_t keypoint_count, person people[MAX_PEOPLE], size_t *count,
                               reach_error *error);

#endif
