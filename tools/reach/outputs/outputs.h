/* The one guard on all that a command writes.
 *
 * An output replaces only an earlier output of its own kind, and nothing read-only. It is no more
 * readable than the command's inputs, and an interrupt leaves no part of it behind. The library
 * does the writing: beside the path, then a sync, then a rename.
 *
 * An option that names an output gives its kind in `writes`, and `guard_command` does the rest.
 * Only files that a command finds for itself need the other calls. All are for the main thread. */
#ifndef REACH_CLI_OUTPUTS_H
#define REACH_CLI_OUTPUTS_H

#include <limits.h>

#include "../cli.h"

/* A file that is in an output's way. */
typedef struct old_file {
    const char *path;
    const char *head, *tail; /* its first and last bytes, each followed by a zero */
    size_t head_size, tail_size;
} old_file;

struct output_kind {
    const char *noun; /* completes "it is not ..." */
    /* Whether that is an earlier output of this kind. NULL: no file is ever replaced. */
    bool (*recognises)(const old_file *file, const void *detail);
    const void *detail;
};

/* kinds.c */

extern const output_kind assessment_page_output, movement_page_output, confusion_output,
    trace_output, flo_output, flow_picture_output, model_output, clinical_model_output,
    untrained_model_output, dump_output, tracked_output, overlay_output, simulated_video_output,
    simulated_joints_output, new_file_output;
/* For an option whose command claims the output itself, once it knows what that is. */
extern const output_kind deferred_output;

/* What is written into formats that other programs write too, so that ours can be told apart. */
#define MARK_ASSESSMENT_PAGE "Reach assessment" /* a page's title */
#define MARK_MOVEMENT_PAGE "Arm movement"
#define MARK_TRACKED "reach-tracked" /* a TRC file's maker, or a video's comment */
#define MARK_OVERLAY "reach-overlay"
#define MARK_SIMULATED "reach-simulated"

/* Each marks the file, and saves it. */
reach_status save_dump(reach_tensors *dump, const char *path, reach_error *error);
reach_status save_flow_picture(const reach_image *picture, const char *path, reach_error *error);

/* guard.c */

/* Notes the operands and the options of FILE, FOLDER, DUMP or VIDEO as inputs, and claims each
 * option that `writes`. */
reach_status guard_command(const invocation *call, reach_error *error);
/* Notes one more input, before anything is written: a file, or a folder with its files. */
reach_status guard_input(const char *path, reach_error *error);
/* Checks a file to be written, and looks after it until the command ends. */
reach_status claim_output(const char *path, const output_kind *kind, reach_error *error);
/* Makes the folder if need be. One that was made and stays empty is removed again. */
reach_status claim_folder(const char *path, reach_error *error);
/* Only the check, for each of the many files in a claimed folder. */
reach_status may_write(const char *path, const output_kind *kind, reach_error *error);
/* Moves a finished file from a scratch folder to its place. */
reach_status publish_output(const char *from, const char *to, reach_error *error);
/* After the command. Returns `status`, or its own failure. */
reach_status release_outputs(reach_status status, reach_error *error);

/* leftovers.c */

/* Has a folder cleared of this process's unfinished files, when the command ends or a signal ends
 * it. With `made`, the folder itself goes too if it is then empty. */
reach_status watch_folder(const char *path, bool made, reach_error *error);
/* Makes a private folder for unfinished files inside `parent`, which goes at the same time. */
reach_status make_scratch(const char *parent, char path[PATH_MAX], reach_error *error);
/* Safe in a signal handler. */
void remove_leftovers(void);

#endif
