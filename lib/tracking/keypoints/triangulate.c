/* Follows everyone through a trial's keypoints, and keeps the most prominent person. */
#include <stdlib.h>

#include "base/watch.h"
#include "tracking/keypoints/people.h"
#include "tracking/result.h"

enum { BATCH = 32, MAX_TRACKS = 64 };

/* A body continues a track if it is within this far of it, in the mean over its keypoints. */
static const double near_m = 0.3, speed_m_s = 1, farthest_m = 0.8;

typedef struct frame_bodies {
    body bodies[MAX_BODIES];
    size_t count;
    reach_status status;
    reach_error error;
} frame_bodies;

typedef struct placed_body {
    body body;
    size_t frame, track;
} placed_body;

typedef struct track {
    size_t id, last_frame;
    reach_point keypoints[MAX_KEYPOINTS]; /* where each was last seen */
    double prominence;
} track;

typedef struct triangulation {
    watch watch;
    reach_context *context; /* the watch's */
    const reach_keypoints *given;
    const skeleton *skeleton;
    size_t keypoint_count, camera_count;
    numbered_files files[REACH_MAX_CAMERAS];
    ptrdiff_t leads[REACH_MAX_CAMERAS]; /* a camera's frame number less the shared one */
    ptrdiff_t first;                    /* the shared number of the result's first frame */
    size_t done;
    camera_sightings *views; /* for each worker and camera */
    frame_bodies batch[BATCH];
    track tracks[MAX_TRACKS];
    size_t track_count, next_id;
    LIST(placed_body) bodies;
} triangulation;

static int find_number(const void *number, const void *file) {
    const ptrdiff_t a = *(const ptrdiff_t *)number,
                    b = (ptrdiff_t)((const numbered_file *)file)->number;
    return (a > b) - (a < b);
}

/* An estimator guesses a little way past the picture's edge, but not for most of a person. */
static reach_status check_inside(const reach_camera *camera, const person *p, const char *folder,
                                 reach_error *error) {
    size_t outside = 0, confident = 0;
    for (size_t k = 0; k < MAX_KEYPOINTS; k++) {
        confident += p->confidence[k] > 0.5;
        outside += p->confidence[k] > 0.5 && (p->keypoints[k].x > 1.1 * (double)camera->width ||
                                              p->keypoints[k].y > 1.1 * (double)camera->height);
    }
    if (outside < 8 || 2 * outside <= confident)
        return REACH_OK;
    return FAIL(error, REACH_ERROR_DATA,
                "the calibration does not fit the video's size: %s is calibrated at %zux%zu, but "
                "%s has a person outside that",
                camera->name, camera->width, camera->height, folder);
}

static reach_status read_view(const triangulation *s, size_t camera, size_t frame,
                              camera_sightings *view, reach_error *error) {
    const ptrdiff_t number = s->first + (ptrdiff_t)frame + s->leads[camera];
    const numbered_file *file =
        bsearch(&number, s->files[camera].items, s->files[camera].count, sizeof *file, find_number);
    const reach_camera *lens = &s->given->calibration->cameras[camera];
    const char *folder = s->given->folders[camera];
    person people[MAX_PEOPLE];
    view->count = 0;
    if (file)
        TRY(reach_read_people(s->context, folder, file->name, s->keypoint_count, people,
                              &view->count, error));
    for (size_t i = 0; i < view->count; i++) {
        TRY(check_inside(lens, &people[i], folder, error));
        view->people[i] = reach_sighting_of(lens, &people[i], s->keypoint_count);
    }
    return REACH_OK;
}

static void find_bodies(const void *job, size_t task, size_t worker) {
    triangulation *s = (triangulation *)job;
    frame_bodies *f = &s->batch[task];
    camera_sightings *views = s->views + worker * s->camera_count;
    f->status = REACH_OK;
    for (size_t i = 0; i < s->camera_count && f->status == REACH_OK; i++)
        f->status = read_view(s, i, s->done + task, &views[i], &f->error);
    if (f->status == REACH_OK)
        f->count = reach_match_people(views, s->camera_count, s->keypoint_count, f->bodies);
}

/* Infinite if the body cannot be the track's. */
static double separation_m(const triangulation *s, const track *t, const body *b, size_t frame) {
    double total = 0, count = 0;
    for (size_t k = 0; k < s->keypoint_count; k++)
        if (is_seen(t->keypoints[k]) && is_seen(b->keypoints[k])) {
            total += distance(t->keypoints[k], b->keypoints[k]);
            count++;
        }
    const double absence_s = (double)(frame - t->last_frame) / s->given->rate_hz;
    return t->last_frame < frame && total < count * fmin(near_m + speed_m_s * absence_s, farthest_m)
               ? total / count
               : INFINITY;
}

/* With no room left, it takes the place of the least prominent. */
static track *new_track(triangulation *s) {
    track *t = &s->tracks[s->track_count < MAX_TRACKS ? s->track_count : 0];
    for (size_t i = 1; s->track_count == MAX_TRACKS && i < MAX_TRACKS; i++)
        t = s->tracks[i].prominence < t->prominence ? &s->tracks[i] : t;
    s->track_count += s->track_count < MAX_TRACKS;
    *t = (track){s->next_id++};
    for (size_t k = 0; k < MAX_KEYPOINTS; k++)
        t->keypoints[k] = UNSEEN;
    return t;
}

/* The nearest pairs first, so that a bystander keeps to a track of their own. */
static reach_status extend_tracks(triangulation *s, frame_bodies *f, size_t frame,
                                  reach_error *error) {
    while (f->count) {
        body *b = f->bodies;
        track *t = NULL;
        double least_m = INFINITY;
        for (size_t i = 0; i < f->count * s->track_count; i++) {
            const double apart_m =
                separation_m(s, &s->tracks[i / f->count], &f->bodies[i % f->count], frame);
            if (apart_m < least_m) {
                least_m = apart_m;
                t = &s->tracks[i / f->count];
                b = &f->bodies[i % f->count];
            }
        }
        t = t ? t : new_track(s);
        t->last_frame = frame;
        t->prominence += b->prominence;
        for (size_t k = 0; k < s->keypoint_count; k++)
            t->keypoints[k] = is_seen(b->keypoints[k]) ? b->keypoints[k] : t->keypoints[k];
        if (!LIST_PUSH(s->context, s->bodies, (placed_body){*b, frame, t->id}))
            return OUT_OF_MEMORY(error);
        *b = f->bodies[--f->count];
    }
    return REACH_OK;
}

/* From the second camera to have a file, but not before the last one started, to the last but one.
 */
static reach_status list_frames(triangulation *s, reach_trc *trc, reach_error *error) {
    double leads_s[REACH_MAX_CAMERAS], first[2] = {INFINITY, INFINITY}, last[2] = {-1, -1};
    reach_find_leads(s->given->starts_s, s->camera_count, leads_s);
    for (size_t i = 0; i < s->camera_count; i++) {
        numbered_files *files = &s->files[i];
        TRY(reach_list_keypoints(s->context, s->given->folders[i], files, error));
        const double lead = fmin(round(leads_s[i] * s->given->rate_hz), 2e9),
                     from = (double)files->items[0].number - lead,
                     to = (double)files->items[files->count - 1].number - lead;
        s->leads[i] = (ptrdiff_t)lead;
        first[1] = fmin(first[1], fmax(first[0], from));
        first[0] = fmin(first[0], from);
        last[1] = fmax(last[1], fmin(last[0], to));
        last[0] = fmax(last[0], to);
    }
    s->first = (ptrdiff_t)fmax(first[1], 0);
    const double frames = last[1] - (double)s->first + 1;
    if (frames < 1 || frames > REACH_MAX_FRAMES)
        return FAIL(error, REACH_ERROR_DATA,
                    "by the numbers in their files' names, the cameras share %s",
                    frames < 1 ? "no frame" : "more than 1000000 frames");
    TRY(reach_trc_create(s->context, s->skeleton->keypoints, s->keypoint_count, (size_t)frames,
                         s->given->rate_hz, trc, error));
    trc->first_s = (double)s->first / trc->rate_hz;
    return REACH_OK;
}

static void keep_subject(const triangulation *s, reach_reconstruction *result) {
    const track *subject = s->tracks;
    for (size_t i = 1; i < s->track_count; i++)
        subject = s->tracks[i].prominence > subject->prominence ? &s->tracks[i] : subject;
    for (size_t n = 0; n < s->bodies.count; n++) {
        const placed_body *p = &s->bodies.items[n];
        if (p->track != subject->id)
            continue;
        for (size_t k = 0; k < s->keypoint_count; k++)
            *trc_point(&result->trc, p->frame, k) = p->body.keypoints[k];
        for (size_t i = 0; i < s->camera_count; i++)
            result->frames_used[i] += p->body.views >> i & 1;
    }
}

/* From hips to shoulders, or from shoulders to the nose if a table hides the hips. */
static reach_point find_trunk(const reach_trc *trc) {
    static const char *const bones[][2] = {
        {"LHip", "LShoulder"}, {"RHip", "RShoulder"}, {"LShoulder", "Nose"}, {"RShoulder", "Nose"}};
    reach_point sum = {0};
    for (size_t i = 0; i < COUNT_OF(bones) && (i != 2 || norm(sum) == 0); i++) {
        const size_t low = reach_trc_find(trc, bones[i][0]),
                     high = reach_trc_find(trc, bones[i][1]);
        for (size_t frame = 0; frame < trc->frame_count; frame++) {
            const reach_point bone =
                minus(*trc_point(trc, frame, high), *trc_point(trc, frame, low));
            sum = is_seen(bone) ? plus(sum, bone) : sum;
        }
    }
    return unit(sum);
}

static reach_status run(triangulation *s, reach_reconstruction *result, reach_error *error) {
    const reach_trc *trc = &result->trc;
    TRY(reach_find_skeleton(s->given->skeleton, &s->skeleton, &s->keypoint_count, error));
    TRY(list_frames(s, &result->trc, error));
    s->views = reach_allocate(s->context, min_size(s->context->threads, BATCH) * s->camera_count,
                              sizeof *s->views);
    if (!s->views)
        return OUT_OF_MEMORY(error);
    for (; s->done < trc->frame_count; s->done += BATCH) {
        TRY(reach_watch_report(&s->watch, (double)s->done / (double)trc->frame_count, error));
        const size_t count = min_size(BATCH, trc->frame_count - s->done);
        reach_parallel(s->context, count, find_bodies, s);
        TRY(reach_watch_status(s->context, error));
        for (size_t i = 0; i < count; i++) {
            if (s->batch[i].status != REACH_OK)
                return FAIL(error, s->batch[i].status, "%s", s->batch[i].error.message);
            TRY(extend_tracks(s, &s->batch[i], s->done + i, error));
        }
    }
    keep_subject(s, result);
    return reach_finish_result(s->context, find_trunk(trc), s->given->up, result, error);
}

reach_status reach_triangulate(reach_context *context, const reach_keypoints *keypoints,
                               reach_reconstruction *result, reach_error *error) {
    *result = (reach_reconstruction){0};
    TRY(reach_check_rig(keypoints->calibration, keypoints->up, keypoints->starts_s, error));
    if (!keypoints->folders || !(keypoints->rate_hz > 0) || isinf(keypoints->rate_hz))
        return FAIL(error, REACH_ERROR_ARGUMENT, "keypoints need folders, and a rate above 0");
    triangulation *s = reach_allocate_zeroed(context, 1, sizeof *s);
    if (!s)
        return OUT_OF_MEMORY(error);
    s->context = reach_watch_start(&s->watch, context, REACH_STAGE_TRIANGULATING);
    s->given = keypoints;
    s->camera_count = keypoints->calibration->count;
    const reach_status status = run(s, result, error);
    if (status != REACH_OK)
        reach_reconstruction_free(context, result);
    for (size_t i = 0; i < s->camera_count; i++)
        reach_free_files(context, &s->files[i]);
    reach_free(context, s->views);
    reach_free(context, s->bodies.items);
    reach_free(context, s);
    return status;
}
