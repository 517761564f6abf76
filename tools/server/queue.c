/* One thread hands the waiting videos to assessors, oldest first. A video is `waiting` in the
 * database until its result is there too, so a server that is killed just starts it again. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server.h"

enum { LOAD_LIMIT_S = 600, RETRY_S = 2, FOREVER = -1 };

struct queue {
    server *server;
    char **environment; /* as it was before the clock put in an entry that it rewrites */
    pthread_t thread;
    bool started;
    int work, stop; /* events */
    pid_t assessor; /* 0 if there is none */
    int socket;
    json_t *model; /* the assessor's first message */
    atomic_bool sets_levels;
    _Atomic json_int_t evaluation; /* being assessed, or 0 */
    _Atomic double progress;
};

/* Whether `descriptor` can be read before the time is up or the server stops. */
static bool wait_for(const queue *q, int descriptor, double seconds) {
    struct pollfd events[] = {{q->stop, POLLIN}, {descriptor, POLLIN}};
    while (poll(events, 2, seconds == FOREVER ? -1 : (int)(1000 * seconds) + 1) < 0 &&
           errno == EINTR)
        ;
    return !events[0].revents && events[1].revents;
}

static bool is_stopping(const queue *q) {
    return poll(&(struct pollfd){q->stop, POLLIN}, 1, 0) > 0;
}

/* The assessor's next message other than progress. NULL if it ends, or sends none in time. */
static json_t *hear(queue *q, double deadline_s) {
    char text[MOST_MESSAGE_BYTES];
    for (double left_s; (left_s = deadline_s - now_s()) > 0 && wait_for(q, q->socket, left_s);) {
        const ssize_t size = recv(q->socket, text, sizeof text, 0);
        json_t *message = size > 0 ? json_loadb(text, (size_t)size, 0, NULL) : NULL;
        if (!json_object_get(message, "progress"))
            return message;
        q->progress = json_number_value(json_object_get(message, "progress"));
        json_decref(message);
    }
    return NULL;
}

static void end_assessor(queue *q) {
    if (!q->assessor)
        return;
    kill(q->assessor, SIGKILL);
    waitpid(q->assessor, NULL, 0);
    close(q->socket);
    json_decref(q->model);
    q->model = NULL;
    q->assessor = 0;
}

static reach_status spawn_assessor(queue *q, reach_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return SYSTEM_ERROR(error, "cannot start an assessor: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *arguments[2 * MAX_GIVEN + 3] = {ASSESSOR};
    for (size_t i = 1; q->server->arguments[i]; i++)
        arguments[i] = q->server->arguments[i];
    const int code =
        posix_spawn(&q->assessor, "/proc/self/exe", &actions, NULL, arguments, q->environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    q->socket = ends[0];
    if (!code)
        return REACH_OK;
    close(q->socket);
    q->assessor = 0;
    return USAGE_ERROR(error, "cannot start an assessor: %s", strerror(code));
}

/* When this assessor's scores count towards a level; NULL for never. */
static const char *when_scores_count(const queue *q) {
    const char *trained_on = text_at(q->model, "trained_on");
    if (!trained_on)
        return NULL;
    if (q->server->demo)
        return "in a demo";
    return text_at(q->model, "caution") ? NULL : "always";
}

/* One that has ended while it waited has left its socket readable. */
static reach_status ready_assessor(queue *q, reach_error *error) {
    if (q->assessor && poll(&(struct pollfd){q->socket, POLLIN}, 1, 0) == 0)
        return REACH_OK;
    end_assessor(q);
    TRY(spawn_assessor(q, error));
    q->model = hear(q, now_s() + LOAD_LIMIT_S);
    q->sets_levels = when_scores_count(q) != NULL;
    if (json_object_get(q->model, "trained_on"))
        return REACH_OK;
    reach_error_set(error, "%s",
                    text_at(q->model, "error") ? text_at(q->model, "error")
                                               : "an assessor ended as it started");
    end_assessor(q);
    return REACH_ERROR_DATA;
}

/* Gives the columns of the result, or NULL if the server is stopping. */
static json_t *assess(queue *q, const char *video) {
    const server *s = q->server;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", s->uploads_path, video);
    const double deadline_s = now_s() + (double)s->time_limit_s;
    json_t *said =
        send(q->socket, path, strlen(path), MSG_NOSIGNAL) > 0 ? hear(q, deadline_s) : NULL;
    json_t *motion = json_object_get(said, "motion"), *score = json_object_get(said, "score");
    json_t *result = NULL, *message = NULL;
    const bool scored =
        json_is_integer(score) && (uint64_t)json_integer_value(score) <= REACH_BEST_SCORE;
    if (json_is_object(motion))
        result =
            json_pack("{s:s, s:O, s:O?, s:s?, s:s?}", "state", "done", "motion", motion, "score",
                      scored ? score : NULL, "counts", scored ? when_scores_count(q) : NULL,
                      "trained_on", scored ? text_at(q->model, "trained_on") : NULL);
    else if (text_at(said, "error"))
        message = json_sprintf("This video could not be read: %s.", text_at(said, "error"));
    else if (now_s() >= deadline_s)
        message = json_sprintf("This video took more than the limit of %zu s to check. A shorter "
                               "one will be quicker.",
                               s->time_limit_s);
    else if (!is_stopping(q))
        message = json_string("This video could not be read: the decoder stopped part of the way.");
    if (message) {
        fputs("reach: a video could not be assessed; its sender has the reason\n", stderr);
        result = json_pack("{s:s, s:o}", "state", "failed", "message", message);
    }
    json_decref(said);
    return result;
}

static bool save(queue *q, json_t *job, json_t *result) {
    transaction t = transaction_make(&q->server->db);
    json_object_update(t.values, job);
    json_object_update(t.values, result);
    set_value(&t, "keep", json_boolean(q->server->keep_videos));
    begin(&t);
    query(&t, "UPDATE evaluations SET state = :state, score = :score, counts = :counts,"
              " motion = :motion, trained_on = :trained_on, message = :message,"
              " video = iif(:keep, video, NULL) WHERE id = :id");
    const bool saved = commit(&t);
    transaction_free(&t);
    if (saved && !q->server->keep_videos)
        unlinkat(q->server->uploads, text_at(job, "video"), 0);
    return saved;
}

static void do_job(queue *q, json_t *job) {
    q->progress = 0;
    q->evaluation = json_integer_value(json_object_get(job, "id"));
    json_t *result = assess(q, text_at(job, "video"));
    while (result && !save(q, job, result) && !is_stopping(q))
        wait_for(q, -1, RETRY_S); /* for room on the disk */
    q->evaluation = 0;
    json_decref(result);
    end_assessor(q);
}

static void take_turn(queue *q) {
    transaction t = transaction_make(&q->server->db);
    begin(&t);
    json_t *job = query_row(&t, "SELECT id, video FROM evaluations WHERE state = 'waiting'"
                                " ORDER BY id LIMIT 1");
    const bool read = commit(&t);
    reach_error error;
    eventfd_t count;
    if (ready_assessor(q, &error) != REACH_OK) {
        if (!is_stopping(q))
            fprintf(stderr, "reach: videos must wait: %s\n", error.message);
        wait_for(q, -1, 5 * RETRY_S);
    } else if (job) {
        do_job(q, job);
    } else if (wait_for(q, q->work, read ? FOREVER : RETRY_S)) {
        eventfd_read(q->work, &count);
    }
    transaction_free(&t);
}

/* The first `queue_wake` says that the database is open. */
static void *run(void *user) {
    queue *q = user;
    wait_for(q, q->work, FOREVER);
    while (!is_stopping(q))
        take_turn(q);
    return NULL;
}

static void describe_model(const queue *q, reach_error *verdict) {
    const char *trained_on = text_at(q->model, "trained_on");
    if (!trained_on)
        reach_error_set(verdict,
                        "There is no model, so a video gives motion measures but no level.");
    else
        reach_error_set(verdict, "The model's scores %s. It was trained on: %s",
                        q->server->demo  ? "set levels in this demo only"
                        : q->sets_levels ? "set levels"
                                         : "never set a level",
                        printable(trained_on).message);
}

reach_status queue_start(server *s, reach_error *verdict, reach_error *error) {
    queue *q = s->queue = calloc(1, sizeof *q);
    if (!q)
        return OUT_OF_MEMORY(error);
    q->server = s;
    q->work = eventfd(0, EFD_CLOEXEC);
    q->stop = eventfd(0, EFD_CLOEXEC);
    size_t count = 0;
    while (environ[count])
        count++;
    q->environment = calloc(count + 1, sizeof *environ);
    if (q->work < 0 || q->stop < 0 || !q->environment)
        return SYSTEM_ERROR(error, "cannot start the queue: %m");
    memcpy(q->environment, environ, count * sizeof *environ);
    TRY(ready_assessor(q, error));
    describe_model(q, verdict);
    q->started = pthread_create(&q->thread, NULL, run, q) == 0;
    return q->started ? REACH_OK : USAGE_ERROR(error, "cannot start the queue's thread");
}

void queue_stop(server *s) {
    queue *q = s->queue;
    if (!q)
        return;
    eventfd_write(q->stop, 1);
    if (q->started)
        pthread_join(q->thread, NULL);
    end_assessor(q);
    close(q->work);
    close(q->stop);
    free(q->environment);
    free(q);
}

void queue_wake(queue *q) {
    eventfd_write(q->work, 1);
}

double queue_progress(queue *q, json_int_t evaluation) {
    return q->evaluation == evaluation ? q->progress : -1;
}

bool queue_sets_levels(const queue *q) {
    return q->sets_levels;
}
