/* What `track` and `triangulate` share. */
#ifndef REACH_CLI_RIG_H
#define REACH_CLI_RIG_H

#include "../movement/movement.h"
#include "../outputs/outputs.h"

/* clang-format off */
#define OPTIONS_RIG                                                                       \
    OPTION_OUTPUT("FILE", "the TRC file to write", &tracked_output),                      \
    {"offsets", "S,S,...", "when each camera started, in the calibration's order"},       \
    {"up", "AXIS", "the calibration's axis that points up: z (default), y, x, -z, -y, -x"}, \
    {"units", "UNIT", "of the calibration's translations: m (default), cm or mm"}
/* clang-format on */

/* rig.c */

typedef struct rig {
    const char *path;
    reach_calibration calibration;
    reach_up up;
    const char *aligned_by; /* "offsets", "flash", "movement" or NULL */
    double starts_s[REACH_MAX_CAMERAS];
    file_path
        inputs[REACH_MAX_CAMERAS]; /* a file or folder for each camera; empty for a spare one */
    reach_pairing pairing;
} rig;

reach_status join_path(const char *folder, const char *name, file_path *path, reach_error *error);
/* Follows OPTIONS_RIG. */
reach_status load_rig(const invocation *call, const char *path, rig *r, reach_error *error);
/* Gives the paths to the cameras: by name, or else by number, or else in order. A name is what is
 * left of a path without its folders and its `ending`. Cameras may be left over. */
reach_status assign_inputs(rig *r, char *const *paths, size_t count, const char *ending,
                           const char *kind, reach_error *error);
/* The same, for what a folder has with that ending. */
reach_status assign_folder(rig *r, const char *folder, const char *ending, const char *kind,
                           reach_error *error);
/* Names the option that states what the calibration does not. */
reach_status advise_on_rig(reach_status status, reach_error *error);
/* Takes over the order and the starts that the library found. */
void adopt_cameras(rig *r, const reach_reconstruction *result);
/* Refuses a result that lies down, unless --up was given. */
reach_status check_upright(const invocation *call, const rig *r, const reach_reconstruction *result,
                           reach_error *error);
/* Writes the TRC and reports on it. */
reach_status save_result(const invocation *call, const rig *r, const reach_reconstruction *result,
                         reach_error *error);

/* overlay.c */

/* Writes a video with a tile for each camera. The sources must be unread, or NULL for a spare
 * camera. */
reach_status save_overlay(const reach_reconstruction *result, reach_source *const *sources,
                          size_t count, const char *path, reach_error *error);

#endif
