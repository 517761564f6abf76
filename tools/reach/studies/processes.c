/* The caller sends a job's index over a socket. Each message back is JSON: any number with `stage`
 * and `done`, and then one with `result`, or with `status` and `problem`. */
#include "processes.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_MESSAGE_BYTES = 64 << 10, TICK_MS = 100 };

/* In a worker. */

typedef struct uplink {
    int socket;
    double next_report_s;
} uplink;

/* Takes the message. */
static bool send_json(int socket, json_t *message) {
    char text[MAX_MESSAGE_BYTES];
    const size_t size = json_dumpb(message, text, sizeof text, JSON_COMPACT);
    json_decref(message);
    return size && size <= sizeof text && send(socket, text, size, MSG_NOSIGNAL) >= 0;
}

static bool report_progress(void *user, const char *stage, double done) {
    uplink *link = user;
    if (now_s() >= link->next_report_s) {
        link->next_report_s = now_s() + TICK_MS / 1000.0;
        send_json(link->socket, json_pack("{s:s, s:f}", "stage", stage, "done", done));
    }
    return true;
}

/* It never returns, and leaves the caller's buffers and files alone. */
static _Noreturn void serve(const process_jobs *jobs, int socket, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    uplink link = {.socket = socket};
    reach_settings settings = jobs->settings;
    settings.progress = report_progress;
    settings.user = &link;
    reach_context *context = NULL;
    for (size_t index; getppid() == parent && recv(socket, &index, sizeof index, 0) > 0;) {
        json_t *result = NULL;
        reach_error error;
        reach_status status =
            context ? REACH_OK : reach_context_create(&settings, &context, &error);
        if (status == REACH_OK)
            status = jobs->run(jobs->user, context, index, &result, &error);
        if (!send_json(socket, status == REACH_OK ? json_pack("{s:o}", "result", result)
                                                  : json_pack("{s:i, s:o}", "status", status,
                                                              "problem", json_text(error.message))))
            _exit(EXIT_SYSTEM_FAULT);
    }
    _exit(EXIT_PASSED);
}

/* In the caller. */

typedef struct worker {
    pid_t id; /* 0 if there is none; otherwise it has a job */
    int socket;
    size_t job;
    double silent_s;
} worker;

typedef struct pool {
    const process_jobs *jobs;
    worker workers[MAX_PROCESSES];
    size_t started, finished; /* jobs */
} pool;

/* Returns its status, as from waitpid. A worker that is dying keeps the cause that it has. */
static int stop_worker(worker *w) {
    int status = 0;
    kill(w->id, SIGKILL);
    while (waitpid(w->id, &status, 0) < 0 && errno == EINTR)
        ;
    close(w->socket);
    *w = (worker){0};
    return status;
}

/* If the worker has died, its socket will say so. */
static void give_next_job(pool *p, worker *w) {
    w->job = p->started++;
    w->silent_s = 0;
    send(w->socket, &w->job, sizeof w->job, MSG_NOSIGNAL);
}

static reach_status start_worker(pool *p, worker *w, reach_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, REACH_ERROR_SYSTEM, "cannot start a worker process: %m");
    const pid_t parent = getpid(), id = fork();
    if (id == 0) {
        close(ends[0]);
        serve(p->jobs, ends[1], parent);
    }
    const reach_status status =
        id < 0 ? FAIL(error, REACH_ERROR_SYSTEM, "cannot start a worker process: %m") : REACH_OK;
    close(ends[1]);
    if (status != REACH_OK) {
        close(ends[0]);
        return status;
    }
    *w = (worker){.id = id, .socket = ends[0]};
    give_next_job(p, w);
    return REACH_OK;
}

/* Fails only if no worker is left. */
static reach_status start_workers(pool *p, reach_error *error) {
    reach_status status = REACH_OK;
    for (size_t i = 0; status == REACH_OK && i < p->jobs->processes; i++)
        if (!p->workers[i].id && p->started < p->jobs->count)
            status = start_worker(p, &p->workers[i], error);
    return p->started > p->finished ? REACH_OK : status;
}

static reach_status lose_worker(pool *p, worker *w, bool hung, reach_error *error) {
    const size_t job = w->job;
    const int status = stop_worker(w);
    reach_error fate;
    if (hung)
        reach_error_set(&fate, "made no progress for %g s, and was stopped", p->jobs->timeout_s);
    else if (!WIFSIGNALED(status))
        reach_error_set(&fate, "ended with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGKILL)
        reach_error_set(&fate, "was killed, perhaps for lack of memory");
    else
        reach_error_set(&fate, "crashed or was stopped (%s)", strsignal(WTERMSIG(status)));
    p->finished++;
    const job_outcome outcome = {.status = REACH_ERROR_CANCELLED, .problem = fate.message};
    return p->jobs->finish(p->jobs->user, job, &outcome, error);
}

static void show(const pool *p, const json_t *progress) {
    const process_jobs *jobs = p->jobs;
    count_progress(jobs->noun, p->finished + 1, jobs->count);
    if (jobs->processes == 1)
        show_progress(NULL, text_at(progress, "stage"), number_at(progress, "done"));
    else
        show_progress(NULL, "Done", (double)p->finished / (double)jobs->count);
}

static reach_status receive(pool *p, worker *w, reach_error *error) {
    char text[MAX_MESSAGE_BYTES];
    const ssize_t size = recv(w->socket, text, sizeof text, 0);
    if (size <= 0)
        return lose_worker(p, w, false, error);
    json_t *message = json_loadb(text, size, 0, NULL);
    if (!message)
        return OUT_OF_MEMORY(error);
    reach_status status = REACH_OK;
    w->silent_s = 0;
    if (text_at(message, "stage")) {
        show(p, message);
    } else {
        const size_t job = w->job;
        const job_outcome outcome = {
            .status = (reach_status)json_integer_value(json_object_get(message, "status")),
            .result = json_object_get(message, "result"),
            .problem = text_at(message, "problem"),
        };
        /* First, so that it works while `finish` waits for a disk. */
        if (p->started < p->jobs->count)
            give_next_job(p, w);
        else
            stop_worker(w);
        p->finished++;
        status = p->jobs->finish(p->jobs->user, job, &outcome, error);
    }
    json_decref(message);
    return status;
}

static reach_status wait_for_workers(pool *p, reach_error *error) {
    const size_t count = p->jobs->processes;
    struct pollfd sockets[MAX_PROCESSES];
    for (size_t i = 0; i < count; i++)
        sockets[i] =
            (struct pollfd){.fd = p->workers[i].id ? p->workers[i].socket : -1, .events = POLLIN};
    const double before_s = now_s();
    if (poll(sockets, count, TICK_MS) < 0)
        return errno == EINTR ? REACH_OK : SYSTEM_ERROR(error, "cannot wait for workers: %m");
    /* Any more was spent suspended, as by Ctrl+Z, and the workers were too. */
    const double waited_s = fmin(now_s() - before_s, 2 * TICK_MS / 1000.0);
    for (size_t i = 0; i < count; i++) {
        worker *w = &p->workers[i];
        if (sockets[i].revents)
            TRY(receive(p, w, error));
        else if (w->id && (w->silent_s += waited_s) > p->jobs->timeout_s)
            TRY(lose_worker(p, w, true, error));
    }
    return REACH_OK;
}

reach_status run_in_processes(const process_jobs *jobs, reach_error *error) {
    pool p = {.jobs = jobs};
    reach_status status = REACH_OK;
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, a dead worker would leave no status */
    while (status == REACH_OK && p.finished < jobs->count) {
        status = start_workers(&p, error);
        if (status == REACH_OK)
            status = wait_for_workers(&p, error);
    }
    for (size_t i = 0; i < jobs->processes; i++)
        if (p.workers[i].id)
            stop_worker(&p.workers[i]);
    return status;
}
