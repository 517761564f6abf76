/* OpenPose's JSON: a folder for each camera, with a file for each frame. */
#ifndef REACH_FORMATS_OPENPOSE_H
#define REACH_FORMATS_OPENPOSE_H

#include "formats/file.h"
#include "formats/rig/skeleton.h"

typedef struct numbered_file {
    size_t number;
    char *name;
} numbered_file;

typedef LIST(numbered_file) numbered_files;

/* In the order of their numbers. Free the list even after a failure. */
reach_status reach_list_keypoints(const reach_context *context, const char *folder,
                                  numbered_files *files, reach_error *error);
void reach_free_files(const reach_context *context, numbered_files *files);

/* Keeps the most confident people, if there are too many. */
reach_status reach_read_people(const reach_context *context, const char *folder, const char *name,
                               const skeleton *body, person people[MAX_PEOPLE], size_t *count,
                               reach_error *error);

#endif
