/* What the commands share: options, the context, messages and output. */
#ifndef REACH_CLI_H
#define REACH_CLI_H

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <reach/media.h>
#include <reach/reach.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each sets the message, and evaluates to a status. */
#define FAIL(error, status, ...) (reach_error_set(error, __VA_ARGS__), (status))
#define USAGE_ERROR(error, ...) FAIL(error, REACH_ERROR_ARGUMENT, __VA_ARGS__)
#define DATA_ERROR(error, ...) FAIL(error, REACH_ERROR_DATA, __VA_ARGS__)
#define OUT_OF_MEMORY(error) FAIL(error, REACH_ERROR_MEMORY, "out of memory")
/* After a system call has failed: the status follows errno, and "%m" gives its words. */
#define SYSTEM_ERROR(error, ...) FAIL(error, status_of_errno(), __VA_ARGS__)

/* Never success, and written so that the static analyser can see that. */
static inline reach_status status_of_errno(void) {
    const reach_status status = reach_status_of_errno(errno);
    return status == REACH_OK ? REACH_ERROR_FILE : status;
}

/* Whether the computer is at fault and not the input, so that another try may succeed. */
static inline bool is_system_fault(reach_status status) {
    return status == REACH_ERROR_MEMORY || status == REACH_ERROR_SYSTEM;
}

/* Returns a failure to the caller. Only for functions that have nothing to clean up. */
#define TRY(call)                          \
    do {                                   \
        const reach_status tried = (call); \
        if (tried != REACH_OK)             \
            return tried;                  \
    } while (0)

enum { MAX_OPTIONS = 24, MAX_GIVEN = 256 };

typedef struct output_kind output_kind;

typedef struct option_spec {
    const char *name, *value; /* `value` names the argument; NULL for a flag */
    const char *help;
    char letter;
    bool required;
    const output_kind *writes; /* if it names an output: see outputs/outputs.h */
} option_spec;

#define OPTION_MODEL \
    { "model", "FILE", "a model file, from 'reach convert'", 'm', true }
#define OPTION_OUTPUT(what, help, kind) \
    { "output", what, help, 'o', true, kind }
#define OPTION_JSON \
    { "json", NULL, "print JSON", 0, false }
#define OPTION_RATE \
    { "rate", "HZ", "frames a second of real time, if not as the source says", 0, false }
#define OPTION_RENAME                                                                       \
    {                                                                                       \
        "rename", "FROM=TO",                                                                \
            "change module names; repeatable. ^FROM: at the start; TO of -: drop", 0, false \
    }
#define OPTIONS_CONVERSION                                                                        \
    OPTION_RENAME, {"key", "NAME", "the checkpoint's key that holds the weights; A.B if nested"}, \
        {"preset", "NAME", "paper (100 frames, size 256, 12 heads), hara2018 or hara2020"},       \
        {"frames", "N", "frames in a clip"}, {"size", "N", "the side of a frame, in pixels"}, {   \
        "heads", "N", "attention heads"                                                           \
    }
#define OPTION_CLIPS                                                                               \
    {                                                                                              \
        "clips", "N", "for a public model: runs of frames, spread over the video (default: 1)", 0, \
            false                                                                                  \
    }
#define OPTION_THREADS \
    { "threads", "N", "threads to use (default: all the cores allowed)", 't', false }
#define OPTION_ISA \
    { "isa", "NAME", "force avx512, avx2, neon or c", 0, false }
#define OPTIONS_COMPUTE OPTION_THREADS, OPTION_ISA

typedef struct invocation invocation;

typedef struct command {
    const char *name, *summary, *usage, *example;
    int least_operands, most_operands;
    option_spec options[MAX_OPTIONS]; /* up to the first with no name */
    reach_status (*run)(invocation *call, reach_error *error);
} command;

struct invocation {
    const command *command;
    char *const *operands;
    int operand_count;
    struct {
        const option_spec *spec;
        const char *value;
    } given[MAX_GIVEN];
    size_t given_count;
    reach_context *context; /* from `open_context`; destroyed after the command */
    bool failed;            /* the command ran, but its comparison failed */
};

extern const command agree_command, assess_command, batch_command, bench_command, classify_command,
    convert_command, correlate_command, dump_command, eval_command, flow_command, inspect_command,
    kinematics_command, plan_command, preprocess_command, seed_command, serve_command,
    simulate_command, split_command, track_command, triangulate_command, verify_command;

enum { EXIT_PASSED, EXIT_FAILED, EXIT_BAD_INPUT, EXIT_SYSTEM_FAULT };

static inline int exit_status_of(reach_status failure) {
    return is_system_fault(failure) ? EXIT_SYSTEM_FAULT : EXIT_BAD_INPUT;
}

typedef struct command_group {
    const char *heading;
    const command *const *commands;
} command_group;

/* Up to the first with no heading. */
extern const command_group command_groups[];

/* manual.c */

void list_commands(FILE *stream);

/* In roff. */
void print_manual(void);

/* options.c. The readers leave their result alone if the option was not given. */

reach_status parse_arguments(invocation *call, int argc, char **argv, reach_error *error);
void print_help(const command *command);
/* The command's options, then --help, then NULL. */
const option_spec *spec_at(const command *c, size_t index);
/* The last value given, "" for a flag, or NULL. */
const char *option(const invocation *call, const char *name);
/* The values of an option that may be repeated, in turn; NULL past the last. */
const char *option_at(const invocation *call, const char *name, size_t index);
/* All of them at once. Returns how many. */
size_t option_all(const invocation *call, const char *name, const char *values[MAX_GIVEN]);
/* Up to `*count` numbers with commas between them. Sets `*count` to how many there were. */
reach_status option_numbers(const invocation *call, const char *name, double *numbers,
                            size_t *count, reach_error *error);
reach_status option_positive(const invocation *call, const char *name, double *number,
                             reach_error *error);
reach_status option_whole(const invocation *call, const char *name, size_t least, size_t most,
                          size_t *number, reach_error *error);
/* Gives the index of the value among `choices`, which end with NULL. Letter case does not count. */
reach_status option_choice(const invocation *call, const char *name, const char *const *choices,
                           int *index, reach_error *error);

/* Follows OPTIONS_CONVERSION. The result points to `rules`. */
reach_status option_conversion(const invocation *call, const char *rules[MAX_GIVEN],
                               reach_convert_options *options, reach_error *error);
/* Follows --clips. */
reach_status option_clips(const invocation *call, reach_clip_settings *clip, reach_error *error);

/* clock.c */

/* On a clock that never jumps. */
double now_s(void);

/* terminal.c */

/* A progress callback that draws on standard error, if that is a terminal. */
bool show_progress(void *user, const char *stage, double done);
/* Begins the lines from here on with the likes of "Video 3 of 8". */
void count_progress(const char *thing, size_t number, size_t count);
void clear_progress(void);

/* report.c. Results are gathered as JSON, and their text is read off that. */

/* Prints JSON under --json, and otherwise text. Takes the report, which is NULL if it could not be
 * made. */
reach_status print_report(const invocation *call, json_t *report,
                          void (*print_text)(const json_t *report), reach_error *error);
json_t *json_floats(const float *values, size_t count);
json_t *json_shape(reach_shape shape);
/* Null for NaN. */
json_t *json_finite(double value);
/* Bytes that are not UTF-8 become question marks. */
json_t *json_text(const char *text);
/* NaN or NULL if the object has no such value. */
double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);
/* A file's text, without the characters that could steer a terminal. */
reach_error printable(const char *text);
/* A number or a text, or an array of them with commas between. */
reach_error listed(const json_t *values);

/* The keys that go with every score: `trained_on`, `provenance` and `caution`. They are null if
 * `info` is NULL. */
json_t *provenance_json(const reach_model_info *info);
void print_provenance(const json_t *report);

/* summary.c */

json_t *model_json(const reach_model_info *info);
void print_model(const json_t *model);
/* Names the options that could mend a failed conversion. */
reach_status advise_conversion(reach_status status, const reach_model_info *info,
                               reach_error *error);

/* workers.c */

typedef struct job_list {
    const char *noun; /* for showing progress */
    size_t count;
    reach_status (*run)(void *user, size_t index, size_t worker, reach_error *error);
    void *user;
} job_list;

/* Starts the jobs in order, until one fails. Worker 0 is the calling thread. */
reach_status run_jobs(const job_list *jobs, size_t workers, reach_error *error);

/* text.c */

/* UTF-8, without any byte order mark. The caller frees it. */
reach_status load_text(const char *path, size_t most_bytes, char **text, reach_error *error);
/* Saves what `print` prints, whole or not at all. */
reach_status save_text(const char *path, void (*print)(FILE *stream, const void *contents),
                       const void *contents, reach_error *error);

/* labels.c */

/* Gives an array with a name for each class, which the caller frees. */
reach_status read_labels(const char *path, size_t classes, json_t **names, reach_error *error);

/* media.c */

/* The handle of libreach-media, or NULL with the cause in `dlerror`. */
void *load_media(void);
/* A video file or a folder of PNGs; follows --rate. */
reach_status open_source(const invocation *call, const char *path, reach_source **source,
                         reach_error *error);
/* `reach_video_save`, which the command does not link. */
reach_status save_video(const reach_video *video, const char *path, reach_error *error);

/* files.c */

typedef struct file_path {
    char text[PATH_MAX];
} file_path;

/* Follows --threads and --isa. */
reach_status open_context(invocation *call, reach_error *error);
/* Puts "path: " before the message of a failure. */
reach_status name_file(reach_status status, const char *path, reach_error *error);
/* Puts "; advice" after the message of a failure. The library names no option, so the commands do,
 * going by the status. */
reach_status advise(reach_status status, reach_error *error, const char *format, ...)
    REACH_PRINTF(3, 4);
/* False if either is NULL. */
bool same_file(const char *a, const char *b);

/* `reach_model_load`, with advice for a checkpoint that was given in a model's place. */
reach_status load_any_model(reach_context *context, const char *path, reach_model **model,
                            reach_error *error);
/* Loads a model that can score a reach. Destroy it even after a failure. */
reach_status load_scoring_model(reach_context *context, const char *path, reach_model **model,
                                reach_error *error);

/* A model file with its graph, which is not planned yet. Close it even after a failure. */
typedef struct open_model {
    reach_tensors *file;
    reach_graph *graph;
    reach_model_info info;
} open_model;

/* Follows --model. */
reach_status model_open(const invocation *call, open_model *model, reach_error *error);
void model_close(open_model *model);

#endif
