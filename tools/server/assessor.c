/* The child process that decodes and assesses one video. It loads the model before the video comes,
 * and no video meets what another has left in memory. */
#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../reach/video/assess.h"
#include "server.h"

enum { NICENESS = 10, VIDEO_MEMORY_MB = 4000 };

typedef struct assessor {
    invocation *call;
    reach_model *model;
    reach_source *source;
    reach_tensors *inputs;
    reach_motion motion;
    double reported;
} assessor;

/* Takes the message. */
static bool say(json_t *message) {
    char text[MOST_MESSAGE_BYTES];
    const size_t size = json_dumpb(message, text, sizeof text, JSON_COMPACT);
    json_decref(message);
    return size <= sizeof text && send(STDIN_FILENO, text, size, MSG_NOSIGNAL) >= 0;
}

static bool report_progress(void *user, const char *stage, double done) {
    static const char *const stages[] = {REACH_STAGE_FRAMES, REACH_STAGE_FLOW, REACH_STAGE_NETWORK};
    assessor *a = user;
    const size_t count = a->model ? COUNT_OF(stages) : 1;
    for (size_t i = 0; a->source && i < count; i++) {
        const double whole = floor(100 * ((double)i + done) / (double)count) / 100;
        if (!strcmp(stage, stages[i]) && whole > a->reported) {
            a->reported = whole;
            return say(json_pack("{s:f}", "progress", whole));
        }
    }
    return true;
}

static reach_status prepare(assessor *a, reach_error *error) {
    const char *path = option(a->call, "model");
    size_t threads = 0;
    TRY(option_whole(a->call, "threads", 1, REACH_MAX_THREADS, &threads, error));
    if (!load_media())
        return FAIL(error, REACH_ERROR_SYSTEM, "the server cannot read videos without %s",
                    dlerror());
    const reach_settings settings = {(int)threads, .progress = report_progress, .user = a};
    TRY(reach_context_create(&settings, &a->call->context, error));
    if (!path)
        return REACH_OK;
    TRY(reach_model_load(a->call->context, path, &a->model, error));
    const reach_model_info *info = reach_model_describe(a->model);
    return info->assesses && info->classes == REACH_BEST_SCORE + 1
               ? REACH_OK
               : USAGE_ERROR(error, "%s: it does not score reaches from 0 to %d", path,
                             REACH_BEST_SCORE);
}

/* On top of what the process has now, so that one figure suits any model. */
static reach_status limit_memory(reach_error *error) {
    char *status;
    TRY(load_text("/proc/self/status", MEGABYTE, &status, error));
    const char *line = strstr(status, "VmData:");
    const rlim_t used = line ? 1024 * strtoull(line + strlen("VmData:"), NULL, 10) : 0;
    free(status);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_DATA, &limit);
    if (limit.rlim_cur > used + (rlim_t)VIDEO_MEMORY_MB * MEGABYTE)
        limit.rlim_cur = used + (rlim_t)VIDEO_MEMORY_MB * MEGABYTE;
    limit.rlim_max = limit.rlim_cur;
    return setrlimit(RLIMIT_DATA, &limit) ? SYSTEM_ERROR(error, "cannot limit memory: %m")
                                          : REACH_OK;
}

static reach_status assess(assessor *a, const char *path, reach_error *error) {
    reach_context *context = a->call->context;
    TRY(open_source(a->call, path, &a->source, error));
    TRY(reach_source_read(context, a->source,
                          a->model ? &reach_model_describe(a->model)->clip : NULL, &a->inputs,
                          &a->motion, error));
    /* A model scores anything, an empty room too. */
    const bool scores = a->model && a->motion.status == REACH_MOTION_FOUND;
    reach_assessment result;
    if (scores)
        TRY(reach_assess(context, a->model, a->inputs, &result, error));
    json_t *motion = motion_json(&a->motion);
    json_object_del(motion, "speed");
    json_object_del(motion, "peak_times_s");
    say(json_pack("{s:o, s:o}", "score", scores ? json_integer(result.score) : json_null(),
                  "motion", motion));
    return REACH_OK;
}

static reach_status work(assessor *a, char path[PATH_MAX], reach_error *error) {
    TRY(prepare(a, error));
    TRY(limit_memory(error));
    say(provenance_json(a->model ? reach_model_describe(a->model) : NULL));
    return recv(STDIN_FILENO, path, PATH_MAX - 1, 0) > 0 ? assess(a, path, error) : REACH_OK;
}

/* If the computer runs short of processors or memory, this process gives way to the server. */
static void give_way(void) {
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}

void run_assessor(invocation *call) {
    prctl(PR_SET_NAME, ASSESSOR);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    give_way();
    assessor a = {call};
    char path[PATH_MAX] = "";
    reach_error error;
    if (work(&a, path, &error) != REACH_OK) {
        /* The patient reads this, and the server's name for the file would mean nothing. */
        const size_t size = strlen(path);
        const bool named =
            size && !strncmp(error.message, path, size) && error.message[size] == ':';
        say(json_pack("{s:o}", "error", json_text(error.message + (named ? size + 2 : 0))));
    }
    reach_motion_free(call->context, &a.motion);
    reach_tensors_destroy(a.inputs);
    reach_source_close(a.source);
    reach_model_destroy(a.model);
    reach_context_destroy(call->context);
}
