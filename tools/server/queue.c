/* One thread gives each video to a fresh assessor: to be assessed, and if it is kept, to lose its
 * tags. A job stays in the database until its outcome is there too, so a server that is killed just
 * starts it again.
 *
 * A video is given up only if the assessor finds fault with it. After any other failure it is kept,
 * and tried again ever more rarely, behind the videos that have failed less. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "child.h"

enum {
    PAUSE_S = 2,         /* while the disk is full, or no assessor starts */
    QUIET_ATTEMPTS = 3,  /* before the sender is told */
    RETRY_GROWTH = 4,    /* of the wait before each further attempt, from 1 s */
    MAX_RETRY_S = 86400, /* of that wait */
};

struct queue {
    server *server;
    child assessor;
    json_t *first_model;
    pthread_t thread;
    bool started, stalled;
    int work; /* an event */
    atomic_bool stopping, sets_levels;
    _Atomic json_int_t evaluation; /* being assessed, or 0 */
};

/* When this assessor's scores count towards a level; NULL for never. */
static const char *when_scores_count(const queue *q) {
    const char *provenance = text_at(q->assessor.model, "provenance");
    if (!provenance)
        return NULL;
    if (q->server->demo)
        return "in a demo";
    return reach_provenance_of(provenance, NULL) == REACH_PROVENANCE_CLINICAL ? "always" : NULL;
}

static reach_status ready_assessor(queue *q, reach_error *error) {
    const reach_status status = child_ready(&q->assessor, error);
    if (status == REACH_OK)
        q->sets_levels = when_scores_count(q) != NULL;
    return status;
}

/* A job is its evaluation's row, which each step changes and `save` writes back. This takes
 * `columns`. */
static void change(json_t *job, json_t *columns) {
    json_object_update_new(job, columns);
}

static bool is_set(const json_t *job, const char *column) {
    return json_is_true(json_object_get(job, column));
}

static void fail(json_t *job, json_t *message) {
    change(job, json_pack("{s:s, s:o}", "state", "failed", "message", message));
}

static void postpone(queue *q, json_t *job, const char *cause) {
    const double attempts = number_at(job, "attempts");
    const double wait_s = fmin(pow(RETRY_GROWTH, attempts), MAX_RETRY_S);
    change(job, json_pack("{s:i, s:i}", "attempts", (int)attempts + 1, "wait_s", (int)wait_s));
    if (!q->stopping)
        fprintf(stderr, "reach: a video is kept, to be tried again: %s\n", cause);
    if (is_set(job, "unassessed") && attempts + 1 >= QUIET_ATTEMPTS)
        fail(job, json_sprintf("The server has not managed to check this video: %s. It has kept "
                               "the video, and will try again. You can also send a shorter one.",
                               cause));
}

static void take_result(queue *q, json_t *job, json_t *answer) {
    json_t *score = json_object_get(answer, "score");
    change(job,
           json_pack("{s:s, s:n, s:O?, s:s?}", "state", "done", "message", "motion",
                     json_object_get(answer, "motion"), "withheld", text_at(answer, "withheld")));
    if (json_is_integer(score) && (uint64_t)json_integer_value(score) <= REACH_BEST_SCORE)
        change(job,
               json_pack("{s:O, s:s?, s:s?, s:s?}", "score", score, "counts", when_scores_count(q),
                         "trained_on", text_at(q->assessor.model, "trained_on"), "provenance",
                         text_at(q->assessor.model, "provenance")));
}

/* Gives the assessor's answer, or NULL if the job has been postponed. Takes the task. */
static json_t *ask(queue *q, json_t *job, json_t *task) {
    const double limit_s = (double)q->server->time_limit_s, start_s = now_s();
    json_t *answer = child_ask(&q->assessor, task, limit_s);
    reach_error cause;
    if (status_of_answer(answer, &cause) == REACH_OK || is_set(answer, "bad_video"))
        return answer;
    if (!answer && now_s() - start_s >= limit_s)
        reach_error_set(&cause, "it took more than the limit of %.0f s", limit_s);
    else if (!answer)
        reach_error_set(&cause, "the check stopped part of the way");
    postpone(q, job, cause.message);
    json_decref(answer);
    return NULL;
}

static void assess(queue *q, json_t *job) {
    json_t *answer = ask(q, job, json_pack("{s:s}", "video", text_at(job, "video")));
    if (!answer)
        return;
    if (is_set(answer, "bad_video")) {
        fputs("reach: a video could not be assessed; its sender has the reason\n", stderr);
        fail(job, json_sprintf("This video could not be read: %s.", text_at(answer, "error")));
    } else {
        take_result(q, job, answer);
    }
    change(job, json_pack("{s:b, s:b}", "unassessed", false, "assessed_now", true));
    if (!is_set(job, "keep"))
        change(job, json_pack("{s:n}", "video"));
    json_decref(answer);
}

/* A video that cannot be copied is kept as it is, with no type, and so is never served. */
static void remove_tags(queue *q, json_t *job, const char *copy) {
    json_t *answer =
        ask(q, job, json_pack("{s:s, s:s}", "video", text_at(job, "video"), "copy", copy));
    change(job, json_pack("{s:s?}", "video_type", text_at(answer, "type")));
    json_decref(answer);
}

/* The copy takes its place inside the transaction, so that it cannot outlive a deleted patient. */
static bool save(queue *q, json_t *job, const char *copy) {
    server *s = q->server;
    transaction t = transaction_make(&s->db);
    json_object_update(t.values, job);
    begin(&t);
    const bool exists =
        query_row(&t, "UPDATE evaluations SET state = :state, message = :message, keep = :keep,"
                      " video = :video, video_type = :video_type, unassessed = :unassessed,"
                      " attempts = :attempts, due_at = :now + :wait_s"
                      " WHERE id = :evaluation RETURNING id");
    if (is_set(job, "assessed_now")) {
        query(&t, "UPDATE evaluations SET score = :score, counts = :counts, motion = :motion,"
                  " trained_on = :trained_on, provenance = :provenance, withheld = :withheld"
                  " WHERE id = :evaluation");
        note_falls_since(&t);
    }
    if (exists && text_at(job, "video_type")) {
        const int code = renameat(s->uploads, copy, s->uploads, text_at(job, "video"));
        if ((code != 0 && errno != ENOENT) || fsync(s->uploads) != 0) /* ENOENT: done last time */
            t.failure = SQLITE_IOERR;
    }
    return finish(&t, NULL) == REACH_OK;
}

static void do_job(queue *q, json_t *job) {
    server *s = q->server;
    const file_path copy = partial_name(new_token().text);
    q->assessor.progress = 0;
    q->evaluation = json_integer_value(json_object_get(job, "evaluation"));
    complete_upload(s, text_at(job, "video"));
    if (faccessat(s->uploads, text_at(job, "video"), F_OK, 0) != 0 && errno == ENOENT) {
        /* The name stays, for when the file is put back. */
        if (is_set(job, "unassessed"))
            fail(job, json_string("This video is no longer on the server. Please send it again."));
        change(job, json_pack("{s:i}", "wait_s", MAX_RETRY_S));
    } else {
        if (is_set(job, "unassessed"))
            assess(q, job);
        if (!is_set(job, "unassessed") && text_at(job, "video"))
            remove_tags(q, job, copy.text);
        child_end(&q->assessor);
    }
    const bool interrupted = q->stopping && !is_set(job, "assessed_now");
    while (!interrupted && !save(q, job, copy.text) && !q->stopping)
        wait_for(q->assessor.stop, -1, PAUSE_S);
    unlinkat(s->uploads, copy.text, 0);
    q->evaluation = 0;
    erase_videos(s);
}

/* First comes a kept video that someone is waiting to see, and last those that nobody is. */
static json_t *next_job(queue *q, transaction *t, double *idle_s) {
    set_value(t, "keep", json_boolean(q->server->keep_videos));
    begin(t);
    json_t *job = query_row(
        t,
        "SELECT id AS evaluation, state, message, video, attempts, unassessed AS \"unassessed?\","
        "  coalesce(keep, :keep) AS \"keep?\" FROM evaluations WHERE due_at <= :now"
        " ORDER BY due_at = " DUE_FIRST " DESC, attempts, unassessed DESC, id LIMIT 1");
    const double next_s = number_at(
        query_row(t, "SELECT min(due_at) - :now AS s FROM evaluations WHERE due_at IS NOT NULL"),
        "s");
    *idle_s = !commit(t) ? PAUSE_S : isnan(next_s) ? FOREVER : fmin(fmax(next_s, 0), MAX_RETRY_S);
    return job;
}

static void take_turn(queue *q) {
    reach_error error;
    const bool was_stalled = q->stalled;
    if ((q->stalled = ready_assessor(q, &error) != REACH_OK)) {
        if (!was_stalled && !q->stopping)
            fprintf(stderr, "reach: videos must wait: %s\n", error.message);
        wait_for(q->assessor.stop, -1, PAUSE_S);
        return;
    }
    transaction t = transaction_make(&q->server->db);
    double idle_s;
    eventfd_t count;
    json_t *job = next_job(q, &t, &idle_s);
    if (job)
        do_job(q, job);
    else if (wait_for(q->assessor.stop, q->work, idle_s))
        eventfd_read(q->work, &count);
    transaction_free(&t);
}

/* The first `queue_wake` says that the database is open. A restart may have cured what failed. */
static void *run(void *user) {
    queue *q = user;
    if (!wait_for(q->assessor.stop, q->work, FOREVER))
        return NULL;
    transaction t = transaction_make(&q->server->db);
    begin(&t);
    query(&t, "UPDATE evaluations SET due_at = :now WHERE due_at > :now");
    finish(&t, NULL);
    while (!q->stopping)
        take_turn(q);
    return NULL;
}

reach_status queue_start(server *s, reach_error *error) {
    queue *q = s->queue = calloc(1, sizeof *q);
    if (!q)
        return OUT_OF_MEMORY(error);
    size_t count = 0;
    while (environ[count])
        count++;
    q->server = s;
    q->work = eventfd(0, EFD_CLOEXEC);
    q->assessor.stop = eventfd(0, EFD_CLOEXEC);
    q->assessor.arguments = s->arguments;
    /* A copy, from before the clock puts in an entry that it rewrites. */
    q->assessor.environment = (char **)calloc(count + 1, sizeof *environ);
    if (q->work < 0 || q->assessor.stop < 0 || !q->assessor.environment)
        return SYSTEM_ERROR(error, "cannot start the queue: %m");
    memcpy((void *)q->assessor.environment, (void *)environ, count * sizeof *environ);
    TRY(ready_assessor(q, error));
    q->first_model = json_deep_copy(q->assessor.model);
    errno = pthread_create(&q->thread, NULL, run, q);
    q->started = !errno;
    return q->started ? REACH_OK : SYSTEM_ERROR(error, "cannot start the queue's thread: %m");
}

void queue_stop(server *s) {
    queue *q = s->queue;
    if (!q)
        return;
    q->stopping = true;
    eventfd_write(q->assessor.stop, 1);
    if (q->started)
        pthread_join(q->thread, NULL);
    child_end(&q->assessor);
    close(q->work);
    close(q->assessor.stop);
    json_decref(q->first_model);
    free((void *)q->assessor.environment);
    free(q);
}

void queue_wake(queue *q) {
    eventfd_write(q->work, 1);
}

double queue_progress(queue *q, json_int_t evaluation) {
    return q->evaluation == evaluation ? q->assessor.progress : -1;
}

bool queue_sets_levels(const queue *q) {
    return q->sets_levels;
}

const json_t *queue_first_model(const queue *q) {
    return q->first_model;
}
