/* The parts of `reach plan`, and of the commands that the server program runs. */
#ifndef REACH_CLI_HOME_H
#define REACH_CLI_HOME_H

#include "../cli.h"

#define OPTION_CONTENT \
    { "content", "FOLDER", "a clinic's own exercises.csv, pictures and videos", 0, false }
#define SAFETY                                                                                    \
    "Sit on a firm chair with your feet flat. Move slowly, and keep breathing. Stop if anything " \
    "hurts, or if you feel dizzy."

extern const command backup_command, restore_command;

/* content.c */

/* Gives every exercise, in the library's order, with what the folder of --content changes. Its
 * "picture" and "video" are paths or null. The caller frees the array. */
reach_status load_exercises(const invocation *call, json_t **exercises, reach_error *error);
/* What must be said about the instructions that no clinic has replaced; NULL if there are none. */
const char *caution_about(const json_t *exercises);
bool is_clinics(const json_t *exercise);
/* The media type of a picture or video that such a folder may hold; otherwise NULL. */
const char *media_type(const char *path);

/* In `reach` this becomes the server program, which has a function of this name too. */
reach_status run_in_server(invocation *call, reach_error *error);

#endif
