#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "../../simulator/simulator.h"
#include "../outputs/outputs.h"
#include "../tables/table.h"

#define PREFIX "simulated-"
#define MANIFEST_HEADER "video,label,patient\n"

enum { MAX_VIDEOS = 1000000 };

typedef struct study {
    reach_context *context;
    const char *folder;
    size_t count, seed, height;
} study;

typedef struct path {
    char text[PATH_MAX + 32];
} path;

static path file_of(const study *s, size_t index, const char *extension) {
    path p;
    snprintf(p.text, sizeof p.text, "%s/" PREFIX "%04zu.%s", s->folder, index + 1, extension);
    return p;
}

static reach_status paint(void *film, size_t index, const reach_image *frame, reach_error *error) {
    (void)error;
    film_paint(film, index, frame);
    return REACH_OK;
}

static reach_status save_joints(const study *s, const trial *t, const char *file,
                                reach_error *error) {
    static const char *const names[2][5] = {{"LShoulder", "LElbow", "LWrist", "LHand", "Target"},
                                            {"RShoulder", "RElbow", "RWrist", "RHand", "Target"}};
    reach_trc trc;
    TRY(reach_trc_create(s->context, names[t->setting.body.side > 0], COUNT_OF(*names),
                         t->setting.frame_count, RATE_HZ, &trc, error));
    for (size_t frame = 0; frame < trc.frame_count; frame++) {
        const arm a = pose_at(t, frame).reaching;
        const vector joints[] = {a.shoulder, a.elbow, a.wrist, a.hand, t->setting.grip};
        for (size_t j = 0; j < COUNT_OF(joints); j++)
            trc.points[frame * trc.marker_count + j] =
                (reach_point){joints[j].x, joints[j].y, joints[j].z};
    }
    const reach_status status = reach_trc_save_marked(&trc, MARK_SIMULATED, file, error);
    reach_trc_free(s->context, &trc);
    return status;
}

static reach_status save_trial(void *user, size_t index, size_t worker, reach_error *error) {
    (void)worker;
    const study *s = user;
    const trial t = draw_trial(s->seed, index);
    const size_t width = s->height * 2 / 3 * 2;
    film *f = film_create(&t, width, s->height);
    const reach_video video = {width, s->height, t.setting.frame_count, RATE_HZ,
                               paint, f,         MARK_SIMULATED};
    const reach_status status =
        f ? save_video(&video, file_of(s, index, "mp4").text, error) : OUT_OF_MEMORY(error);
    film_destroy(f);
    TRY(status);
    return save_joints(s, &t, file_of(s, index, "trc").text, error);
}

static reach_status save_manifest(const study *s, const char *manifest, reach_error *error) {
    json_t *rows = json_pack("[[sss]]", "video", "label", "patient");
    int failed = 0;
    for (size_t i = 0; i < s->count; i++) {
        const trial t = draw_trial(s->seed, i);
        failed |= json_array_append_new(
            rows, json_pack("[sio]", strrchr(file_of(s, i, "mp4").text, '/') + 1, t.level,
                            json_sprintf("seed%zu-%zu", s->seed, t.patient + 1)));
    }
    const reach_status status = table_save(failed ? NULL : rows, manifest, error);
    json_decref(rows);
    return status;
}

static bool lists_simulations(const old_file *file, const void *detail) {
    (void)detail;
    table old;
    reach_error ignored;
    bool ours =
        table_read(file->path, (const char *[]){"video", NULL}, &old, &ignored) == REACH_OK &&
        !strncmp(file->head, MANIFEST_HEADER, strlen(MANIFEST_HEADER));
    for (size_t row = 0; ours && row < table_rows(&old); row++)
        ours = !strncmp(table_text(&old, row, 0), PREFIX, strlen(PREFIX));
    table_free(&old);
    return ours;
}

static reach_status prepare_folder(const study *s, const char *manifest, reach_error *error) {
    static const output_kind manifest_output = {.noun = "a simulation's manifest",
                                                .recognises = lists_simulations};
    TRY(claim_folder(s->folder, error));
    TRY(may_write(manifest, &manifest_output, error));
    for (size_t i = 0; i < s->count; i++) {
        TRY(may_write(file_of(s, i, "mp4").text, &simulated_video_output, error));
        TRY(may_write(file_of(s, i, "trc").text, &simulated_joints_output, error));
    }
    /* An earlier manifest goes first, so that its labels never meet the new videos. */
    return unlink(manifest) && errno != ENOENT ? SYSTEM_ERROR(error, "%s: %m", manifest) : REACH_OK;
}

static reach_status run(invocation *call, reach_error *error) {
    study s = {.folder = option(call, "output"), .count = LEVELS, .height = 240};
    TRY(option_whole(call, "count", 1, MAX_VIDEOS, &s.count, error));
    TRY(option_whole(call, "seed", 0, (size_t)1 << 53, &s.seed, error));
    TRY(option_whole(call, "height", 32, 2160, &s.height, error));
    TRY(open_context(call, error));
    s.context = call->context;
    path manifest;
    snprintf(manifest.text, sizeof manifest.text, "%s/manifest.csv", s.folder);
    TRY(prepare_folder(&s, manifest.text, error));
    TRY(run_jobs(&(job_list){.noun = "Video", .count = s.count, .run = save_trial, .user = &s},
                 reach_context_threads(s.context), error));
    return save_manifest(&s, manifest.text, error);
}

const command simulate_command = {
    "simulate",
    "Make labelled videos of a figure that reaches for a cone",
    "[--count N] [--seed N] -o FOLDER",
    "--count 200 --seed 7 -o simulated",
    .options =
        {
            OPTION_OUTPUT("FOLDER", "for the videos, their true joints and manifest.csv",
                          &deferred_output),
            {"count", "N", "videos; every four are one patient, at all four levels (default: 4)"},
            {"seed", "N", "another seed gives other patients and rooms (default: 0)"},
            {"height", "N", "of the 4:3 picture, in pixels (default: 240)"},
            OPTION_THREADS,
        },
    .run = run,
};
