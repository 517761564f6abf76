/* The context's threads and its host's callbacks. */
#ifndef REACH_BASE_CONTEXT_H
#define REACH_BASE_CONTEXT_H

#include "base/memory.h"

struct reach_context {
    reach_settings host; /* for its callbacks */
    struct crew *crew;
    size_t threads;
    size_t l2_bytes;
    char isa[8];
    struct watch *watch; /* set only in a watch's own copy */
};

void reach_log(const reach_context *context, reach_log_level level, const char *format, ...)
    REACH_PRINTF(3, 4);

/* threads.c */

/* Lowers `threads` if the system allows fewer. False if memory runs out; stop them even then. */
bool reach_threads_start(reach_context *context);
void reach_threads_stop(reach_context *context);

/* No two tasks that run at once have the same `worker`, which is below the thread count. */
typedef void task_function(const void *job, size_t task, size_t worker);

/* Runs tasks 0 to count - 1, with denormals flushed to zero, and waits for them. A worker mostly
 * gets consecutive tasks. With no context, they run on the calling thread as worker 0. */
void reach_parallel(const reach_context *context, size_t count, task_function *function,
                    const void *job);

/* Puts the workers to sleep now. They otherwise spin for some milliseconds, awaiting more work. */
void reach_rest(const reach_context *context);

#endif
