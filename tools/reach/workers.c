/* Runs jobs that are too small to share threads side by side. */
#include <pthread.h>
#include <stdatomic.h>

#include "cli.h"

typedef struct queue {
    const job_list *jobs;
    atomic_size_t next, workers;
    atomic_bool failed;
    reach_status status; /* of the first failure */
    reach_error *error;
} queue;

static void work(queue *q, size_t worker) {
    const job_list *jobs = q->jobs;
    reach_error error;
    for (size_t index; !q->failed && (index = q->next++) < jobs->count;) {
        if (!worker) {
            count_progress(jobs->noun, index + 1, jobs->count);
            show_progress(NULL, "Done", (double)index / (double)jobs->count);
        }
        const reach_status status = jobs->run(jobs->user, index, worker, &error);
        if (status != REACH_OK && !atomic_exchange(&q->failed, true)) {
            q->status = status;
            *q->error = error;
        }
    }
}

static void *help(void *argument) {
    queue *q = argument;
    work(q, ++q->workers);
    return NULL;
}

reach_status run_jobs(const job_list *jobs, size_t workers, reach_error *error) {
    queue q = {.jobs = jobs, .error = error};
    pthread_t helpers[REACH_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < workers && pthread_create(&helpers[started], NULL, help, &q) == 0)
        started++;
    work(&q, 0);
    while (started)
        pthread_join(helpers[--started], NULL);
    return q.status;
}
