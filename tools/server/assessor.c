/* The child process that decodes and assesses one video. It loads the model before the video comes,
 * and no video meets what another has left in memory. */
#include <dlfcn.h>
#include <math.h>
#include <reach/remux.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../reach/video/assess.h"
#include "server.h"

enum { NICENESS = 10, VIDEO_MEMORY_MB = 4000, HEADROOM_MB = 256 };

typedef struct assessor {
    invocation *call;
    reach_model *model;
    __typeof__(reach_video_remux) *remux;
    reach_source *source;
    double reported;
    bool in_network; /* the video has been read to its end */
} assessor;

static bool say(json_t *message) {
    return send_message(STDIN_FILENO, message);
}

static bool report_progress(void *user, const char *stage, double done) {
    static const char *const stages[] = {REACH_STAGE_FRAMES, REACH_STAGE_FLOW, REACH_STAGE_NETWORK};
    assessor *a = user;
    a->in_network |= a->source && !strcmp(stage, REACH_STAGE_NETWORK);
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
    void *media = load_media();
    if (!media || !(*(void **)&a->remux = dlsym(media, "reach_video_remux")))
        return FAIL(error, REACH_ERROR_SYSTEM, "the server cannot read videos without %s",
                    dlerror());
    const reach_settings settings = {
        .threads = (int)threads, .progress = report_progress, .user = a};
    TRY(reach_context_create(&settings, &a->call->context, error));
    if (!path)
        return REACH_OK;
    TRY(load_scoring_model(a->call->context, path, &a->model, error));
    return reach_model_describe(a->model)->classes == REACH_BEST_SCORE + 1
               ? REACH_OK
               : DATA_ERROR(error, "%s: it does not score reaches from 0 to %d", path,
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

static reach_status assess(assessor *a, const char *path, json_t **answer, reach_error *error) {
    reach_context *context = a->call->context;
    reach_result result;
    TRY(open_source(a->call, path, &a->source, error));
    TRY(reach_assess_source(context, a->source, &(reach_assess_options){.model = a->model}, &result,
                            error));
    json_t *motion = motion_json(&result.motion);
    json_object_del(motion, "speed");
    json_object_del(motion, "peak_times_s");
    json_object_del(motion, "repetitions");
    *answer = json_pack("{s:o, s:s?, s:o}", "score",
                        result.withheld ? json_null() : json_integer(result.assessment.score),
                        "withheld", result.withheld, "motion", motion);
    reach_result_free(context, &result);
    return REACH_OK;
}

static reach_status remux(assessor *a, const char *path, const char *copy, json_t **answer,
                          reach_error *error) {
    const char *type;
    TRY(a->remux(path, copy, &type, error));
    *answer = json_pack("{s:s}", "type", type);
    return REACH_OK;
}

static void *do_nothing(void *nothing) {
    return nothing;
}

/* Decoders report some shortages as damage, so their word counts only while there is none. */
static bool has_headroom(void) {
    const size_t size = (size_t)HEADROOM_MB * MEGABYTE;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    munmap(room, size);
    pthread_t thread;
    return pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0;
}

/* So does a failing disk. */
static bool can_read(const char *path) {
    char block[BUFSIZ];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    while (fread(block, 1, sizeof block, file) == sizeof block)
        ;
    return !(ferror(file) | fclose(file));
}

static json_t *failure_json(reach_status status, const char *cause, bool bad_video) {
    return json_pack("{s:o, s:i, s:b}", "error", json_text(cause), "status", (int)status,
                     "bad_video", bad_video);
}

static json_t *do_task(assessor *a, const json_t *task) {
    const file_path uploads = path_in(option(a->call, "data"), UPLOADS);
    const file_path video = path_in(uploads.text, text_at(task, "video"));
    const char *copy = text_at(task, "copy");
    json_t *answer = NULL;
    reach_error error;
    a->in_network = false;
    const reach_status status =
        copy ? remux(a, video.text, path_in(uploads.text, copy).text, &answer, &error)
             : assess(a, video.text, &answer, &error);
    if (status == REACH_OK)
        return answer;
    const bool blamed = (status == REACH_ERROR_DATA || status == REACH_ERROR_UNSTATED) &&
                        !a->in_network && can_read(video.text);
    if (blamed && !has_headroom())
        return failure_json(REACH_ERROR_SYSTEM, "the computer is short of memory or threads",
                            false);
    /* The patient reads this, and the server's name for the file would mean nothing. */
    const size_t size = strlen(video.text);
    const bool named = !strncmp(error.message, video.text, size) && error.message[size] == ':';
    return failure_json(status, error.message + (named ? size + 2 : 0), blamed);
}

static reach_status work(assessor *a, reach_error *error) {
    TRY(prepare(a, error));
    TRY(limit_memory(error));
    bool sent = say(provenance_json(a->model ? reach_model_describe(a->model) : NULL));
    char text[MAX_MESSAGE_BYTES];
    for (ssize_t size; sent && (size = recv(STDIN_FILENO, text, sizeof text, 0)) > 0;) {
        json_t *task = json_loadb(text, (size_t)size, 0, NULL);
        sent = task && say(do_task(a, task));
        json_decref(task);
        reach_source_close(a->source);
        a->source = NULL;
    }
    return REACH_OK;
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
    assessor a = {.call = call};
    reach_error error;
    const reach_status status = work(&a, &error);
    if (status != REACH_OK)
        say(failure_json(status, error.message, false));
    reach_model_destroy(a.model);
    reach_context_destroy(call->context);
}
