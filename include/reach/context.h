/* A context holds the threads, the instruction set and the host's callbacks.
 *
 * It must outlive everything made from it. Threads may share one, and then take turns on its pool.
 * Every `_destroy` function in the library accepts NULL.
 *
 * After `fork`, the child may go on using a context and all that was made from it, but for an open
 * video file. It then computes on the calling thread alone; a new context has threads again. */
#ifndef REACH_CONTEXT_H
#define REACH_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "status.h"

REACH_BEGIN

#define REACH_MAX_THREADS 1024
#define REACH_ALIGNMENT 64

/* The stages that progress is reported for. */
#define REACH_STAGE_FILE "Reading the file"
#define REACH_STAGE_WEIGHTS "Preparing weights"
#define REACH_STAGE_FRAMES "Reading frames"
#define REACH_STAGE_FLOW "Computing flow"
#define REACH_STAGE_NETWORK "Running the network"

typedef struct reach_context reach_context;

typedef enum reach_log_level { REACH_LOG_WARNING, REACH_LOG_INFO, REACH_LOG_DEBUG } reach_log_level;

/* Zero is the default of every field. A callback must not call the library. */
typedef struct reach_settings {
    /* The default is as many as CPU affinity and the container's CPU quota allow. Under a limit on
     * processes or memory the context may get fewer, which changes no result. */
    int threads;
    /* "avx512", "avx2", "neon" or "c". The default is the environment's REACH_ISA, if set, or else
     * the best that the CPU has. */
    const char *isa;
    /* Called on the calling thread, many times a second, with `done` from 0 to 1. Return false to
     * cancel the call. */
    bool (*progress)(void *user, const char *stage, double done);
    /* Called on the calling thread, with one line. Failures are returned, and not logged. */
    void (*log)(void *user, reach_log_level level, const char *message);
    /* Both or neither, for all of libreach's own memory. Any thread may call them, at once. The
     * address must be a multiple of REACH_ALIGNMENT, as `bytes` is; NULL fails the call. */
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    void *user; /* for every callback */
} reach_settings;

/* `settings` may be NULL. */
REACH_API reach_status reach_context_create(const reach_settings *settings, reach_context **context,
                                            reach_error *error);
REACH_API void reach_context_destroy(reach_context *context);

REACH_API int reach_context_threads(const reach_context *context);
REACH_API const char *reach_context_isa(const reach_context *context);

/* Calls the progress callback, for sources of your own. It fails if that cancels. */
REACH_API reach_status reach_progress(const reach_context *context, const char *stage, double done,
                                      reach_error *error);

/* Measures the float32 multiply-add rate of all the context's threads, for about 0.2 s. */
REACH_API double reach_context_peak_gflops(const reach_context *context);

REACH_END
#endif
