/* Runs jobs in worker processes, so that one that crashes, hangs or is killed costs only its job.
 *
 * Workers are forked, and so share what the caller has loaded. Each takes job after job, and is
 * replaced only when it dies. */
#ifndef REACH_CLI_PROCESSES_H
#define REACH_CLI_PROCESSES_H

#include "../cli.h"

enum { MAX_PROCESSES = 64 };

typedef struct job_outcome {
    reach_status status; /* as the job returned it; REACH_ERROR_CANCELLED if its worker died */
    json_t *result;      /* after a success */
    const char *problem; /* otherwise: the job's message, or what became of the worker */
} job_outcome;

typedef struct process_jobs {
    const char *noun; /* for showing progress */
    size_t count, processes;
    reach_settings settings; /* of each worker's context */
    double timeout_s;        /* a job that reports no progress to that context for so long hangs */
    /* In a worker. Gives an object. */
    reach_status (*run)(const void *user, reach_context *context, size_t index, json_t **result,
                        reach_error *error);
    /* In the caller, as each job ends. A failure here ends all jobs. */
    reach_status (*finish)(void *user, size_t index, const job_outcome *outcome,
                           reach_error *error);
    void *user;
} process_jobs;

/* Makes do with fewer processes if the system refuses some. */
reach_status run_in_processes(const process_jobs *jobs, reach_error *error);

#endif
