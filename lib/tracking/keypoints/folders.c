/* `reach_triangulate`: reads each camera's folder of OpenPose's files into a recording. */
#include "formats/rig/openpose.h"
#include "tracking/keypoints/keypoints.h"
#include "tracking/result.h"

enum { BATCH = 64 };

typedef struct frame_people {
    person people[MAX_PEOPLE];
    size_t count;
    reach_status status;
    reach_error error;
} frame_people;

typedef struct reader {
    watch watch;
    reach_context *context; /* the watch's */
    skeleton skeleton;
    const char *folder;
    numbered_files files;
    size_t done;
    frame_people batch[BATCH];
} reader;

static void read_file(const void *job, size_t task, size_t worker) {
    (void)worker;
    reader *s = (reader *)job;
    frame_people *f = &s->batch[task];
    f->status = reach_read_people(s->context, s->folder, s->files.items[s->done + task].name,
                                  &s->skeleton, f->people, &f->count, &f->error);
}

static reach_status read_folder(reader *s, rig *r, size_t view, double rate_hz,
                                reach_error *error) {
    recording *made = &r->views[view].recording;
    *made = (recording){.name = s->folder, .skeleton = &s->skeleton, .interval_s = 1 / rate_hz};
    TRY(reach_list_keypoints(s->context, s->folder, &s->files, error));
    for (s->done = 0; s->done < s->files.count; s->done += BATCH) {
        const double part = ((double)view + (double)s->done / (double)s->files.count);
        TRY(reach_watch_report(&s->watch, READING_PART * part / (double)r->count, error));
        const size_t count = min_size(BATCH, s->files.count - s->done);
        reach_parallel(s->context, count, read_file, s);
        TRY(reach_watch_status(s->context, error));
        for (size_t i = 0; i < count; i++) {
            const frame_people *f = &s->batch[i];
            if (f->status != REACH_OK)
                return FAIL(error, f->status, "%s", f->error.message);
            const double time_s = (double)s->files.items[s->done + i].number / rate_hz;
            TRY(reach_recording_add(s->context, made, time_s, f->people, f->count, error));
        }
    }
    reach_recording_finish(made);
    return REACH_OK;
}

static reach_status run(reader *s, const reach_keypoints *given, rig **r,
                        reach_reconstruction *result, reach_error *error) {
    uint32_t present = 0;
    for (size_t i = 0; i < given->calibration->count; i++)
        present |= (uint32_t)(given->folders[i] != NULL) << i;
    TRY(reach_find_skeleton(given->skeleton, &s->skeleton, error));
    TRY(reach_keypoint_rig(s->context, given, &s->skeleton, present, r, error));
    for (size_t i = 0; i < (*r)->count; i++) {
        s->folder = given->folders[(*r)->views[i].input];
        s->files = (numbered_files){0};
        const reach_status status = read_folder(s, *r, i, given->rate_hz, error);
        reach_free_files(s->context, &s->files);
        TRY(status);
    }
    return reach_triangulate_rig(&s->watch, *r, given->rate_hz, given->up, result, error);
}

reach_status reach_triangulate(reach_context *context, const reach_keypoints *keypoints,
                               reach_reconstruction *result, reach_error *error) {
    *result = (reach_reconstruction){0};
    TRY(reach_check_rig(keypoints->calibration, keypoints->up, error));
    if (!keypoints->folders || !(keypoints->rate_hz > 0) || isinf(keypoints->rate_hz))
        return FAIL(error, REACH_ERROR_ARGUMENT, "keypoints need folders, and a rate above 0");
    reader *s = reach_allocate_zeroed(context, 1, sizeof *s);
    if (!s)
        return OUT_OF_MEMORY(error);
    s->context = reach_watch_start(&s->watch, context, REACH_STAGE_TRIANGULATING);
    rig *r = NULL;
    const reach_status status = run(s, keypoints, &r, result, error);
    if (status != REACH_OK)
        reach_reconstruction_free(context, result);
    if (r)
        reach_rig_clear(r);
    reach_free(context, r);
    reach_free(context, s);
    return status;
}
