/* How long a host could wait for a cancellation, and whether assessments keep memory.
 *
 *     build/bench/embedding MODEL VIDEO COUNT
 */
#include <reach/media.h>
#include <reach/reach.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

typedef struct silence {
    double last_s, longest_s;
    const char *last_stage, *stage; /* in which the longest began */
} silence;

static bool note(void *user, const char *stage, double done) {
    (void)done;
    silence *s = user;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double now_s = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    if (s->last_stage && now_s - s->last_s > s->longest_s)
        *s = (silence){.longest_s = now_s - s->last_s, .stage = s->last_stage};
    s->last_s = now_s;
    s->last_stage = stage;
    return true;
}

static bool assess(reach_context *context, const reach_model *model, const char *path,
                   reach_error *error) {
    reach_source *video;
    reach_result result = {0};
    const bool failed =
        reach_source_open_video(context, path, &video, error) ||
        reach_assess_source(context, video, &(reach_assess_options){model}, &result, error);
    reach_result_free(context, &result);
    reach_source_close(video);
    return failed;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: embedding MODEL VIDEO COUNT\n", stderr);
        return 2;
    }
    silence s = {0};
    reach_context *context;
    reach_model *model = NULL;
    reach_error error;
    reach_media_silence();
    note(&s, "Starting", 0);
    bool failed =
        reach_context_create(&(reach_settings){.progress = note, .user = &s}, &context, &error) ||
        reach_model_load(context, argv[1], &model, &error);
    const long count = strtol(argv[3], NULL, 10);
    for (long done = 1, shown = 1; !failed && done <= count; done++) {
        failed = assess(context, model, argv[2], &error);
        note(&s, "Starting", 0);
        if (done < shown && done < count)
            continue;
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("After %ld: peak memory %.1f MB; at most %.0f ms between reports (%s)\n", done,
               (double)usage.ru_maxrss * 1.024e-3, 1e3 * s.longest_s, s.stage);
        shown *= 10;
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    reach_model_destroy(model);
    reach_context_destroy(context);
    return failed;
}
