/* Follows everyone through a trial in 3D, and keeps the most prominent person. */
#include "tracking/keypoints/keypoints.h"
#include "tracking/keypoints/people.h"

enum { BATCH = 32, MAX_TRACKS = 64 };

/* A body continues a track if it is within this far of it, in the mean over its keypoints. */
static const double near_m = 0.3, speed_m_s = 1, farthest_m = 0.8;

typedef struct frame_bodies {
    body bodies[MAX_BODIES];
    size_t count;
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
    const rig *rig;
    const reach_trc *trc;
    size_t keypoint_count;
    size_t done;
    camera_sightings *views; /* for each worker and camera */
    frame_bodies batch[BATCH];
    track tracks[MAX_TRACKS];
    size_t track_count, next_id;
    LIST(placed_body) bodies;
} triangulation;

static void find_bodies(const void *job, size_t task, size_t worker) {
    triangulation *s = (triangulation *)job;
    const rig *r = s->rig;
    const double time_s = s->trc->first_s + (double)(s->done + task) / s->trc->rate_hz;
    camera_sightings *views = s->views + worker * r->count;
    for (size_t i = 0; i < r->count; i++) {
        const recording *made = &r->views[i].recording;
        const reach_camera lens = reach_rig_lens(r, made, r->views[i].camera);
        views[i].count = 0;
        for (size_t who = 0; who < made->trace_count && views[i].count < MAX_PEOPLE; who++) {
            person p;
            if (reach_trace_sample(made, &made->traces[who], time_s - start_of(r, &r->views[i]),
                                   &p))
                views[i].people[views[i].count++] = reach_sighting_of(&lens, &p, s->keypoint_count);
        }
    }
    frame_bodies *f = &s->batch[task];
    f->count = reach_match_people(views, r->count, s->keypoint_count, f->bodies);
}

/* Infinite if the body cannot be the track's. */
static double separation_m(const triangulation *s, const track *t, const body *b, size_t frame) {
    double total = 0, count = 0;
    for (size_t k = 0; k < s->keypoint_count; k++)
        if (is_seen(t->keypoints[k]) && is_seen(b->keypoints[k])) {
            total += distance(t->keypoints[k], b->keypoints[k]);
            count++;
        }
    const double absence_s = (double)(frame - t->last_frame) / s->trc->rate_hz;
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
    *t = (track){.id = s->next_id++};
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
        if (!LIST_PUSH(s->rig->context, s->bodies,
                       (placed_body){.body = *b, .frame = frame, .track = t->id}))
            return OUT_OF_MEMORY(error);
        *b = f->bodies[--f->count];
    }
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
        for (size_t i = 0; i < s->rig->count; i++)
            result->frames_used[s->rig->views[i].camera] += p->body.views >> i & 1;
    }
}

static reach_status follow(triangulation *s, watch *w, reach_error *error) {
    const reach_context *context = s->rig->context;
    const size_t frames = s->trc->frame_count;
    s->views = reach_allocate(context, min_size(context->threads, BATCH) * s->rig->count,
                              sizeof *s->views);
    if (!s->views)
        return OUT_OF_MEMORY(error);
    for (; s->done < frames; s->done += BATCH) {
        const double part = (double)s->done / (double)frames;
        TRY(reach_watch_report(w, READING_PART + (1 - READING_PART) * part, error));
        const size_t count = min_size(BATCH, frames - s->done);
        reach_parallel(context, count, find_bodies, s);
        TRY(reach_watch_status(context, error));
        for (size_t i = 0; i < count; i++)
            TRY(extend_tracks(s, &s->batch[i], s->done + i, error));
    }
    return REACH_OK;
}

reach_status reach_follow_subject(watch *w, const rig *r, reach_reconstruction *result,
                                  reach_error *error) {
    triangulation *s = reach_allocate_zeroed(r->context, 1, sizeof *s);
    if (!s)
        return OUT_OF_MEMORY(error);
    s->rig = r;
    s->trc = &result->trc;
    s->keypoint_count = r->skeleton->count;
    const reach_status status = follow(s, w, error);
    if (status == REACH_OK)
        keep_subject(s, result);
    reach_free(r->context, s->views);
    reach_free(r->context, s->bodies.items);
    reach_free(r->context, s);
    return status;
}
