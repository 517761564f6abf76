/* Learns the arm from its labels, and then finds it in batches of frames. */
#include "tracking/sleeves/pass.h"

#include "base/fit.h"
#include "kernels/kernels.h"
#include "tracking/sleeves/arm.h"
#include "tracking/sleeves/feed.h"

/* A batch has at most this many pixels at the working size. */
enum { BATCH_PIXELS = 1 << 23, MAX_BATCH = 32, LEARNING_FRAMES = 8 };

/* Pictures are shrunk until the forearm is no thicker, so every threshold holds at any size. */
static const double working_radius_px = 6;

typedef struct camera_state {
    uint8_t *pixels; /* a picture for each frame of the batch */
    size_t frames[MAX_BATCH];
    keypoint joints[MAX_BATCH][REACH_JOINTS]; /* in this view alone, in the source's pixels */
    size_t forearms_found, forearms_used;
    reach_status status;
    reach_error error;
} camera_state;

typedef struct tracker {
    watch *watch;
    reach_context *context; /* the watch's */
    rig *rig;
    const reach_trial *trial;
    const colour_kernels *kernels;
    reach_reconstruction *result;
    size_t count, batch, all_pixels, run_room;
    arm_shape shape;
    viewpoint viewpoints[REACH_MAX_CAMERAS];
    feed feeds[REACH_MAX_CAMERAS];
    camera_state cameras[REACH_MAX_CAMERAS];
    range now;     /* the batch's frames */
    size_t stride; /* between the frames that are searched */
    arm_fit fits[MAX_BATCH];
    /* For each worker. */
    uint8_t *maps;
    pixel_run *runs;
    edge *edges;
} tracker;

static reach_image image_at(const tracker *t, size_t camera, size_t slot) {
    const size_t width = t->viewpoints[camera].camera.width,
                 height = t->viewpoints[camera].camera.height;
    return (reach_image){t->cameras[camera].pixels + slot * 3 * width * height, width, height, 0};
}

/* The maps are not filled yet. */
static void list_pictures(const tracker *t, size_t slot, size_t worker, picture *pictures) {
    uint8_t *map = t->maps + worker * t->all_pixels;
    for (size_t i = 0; i < t->count; i++) {
        const reach_image image = image_at(t, i, slot);
        pictures[i] = (picture){&t->viewpoints[i], image, {map, image.width, image.height}};
        if (t->cameras[i].frames[slot] == SIZE_MAX)
            pictures[i].image.pixels = NULL;
        map += image.width * image.height;
    }
}

static reach_status set_up(tracker *t, reach_error *error) {
    double pixels_per_m[REACH_MAX_CAMERAS];
    TRY(reach_guess_shape(t->trial, &t->shape, pixels_per_m, error));
    for (size_t i = 0; i < t->count; i++) {
        const reach_camera *camera = &t->trial->calibration->cameras[i];
        const double scale =
            fmin(working_radius_px / (t->shape.radius_m[REACH_FOREARM] * pixels_per_m[i]), 1);
        const size_t width = (size_t)ceil(scale * (double)camera->width),
                     height = (size_t)ceil(scale * (double)camera->height);
        t->viewpoints[i] = (viewpoint){.camera = reach_camera_resized(camera, width, height),
                                       .position = reach_camera_position(camera),
                                       .pixels_per_m = scale * pixels_per_m[i]};
        t->feeds[i] =
            (feed){.source = t->trial->sources[i], .lead_s = -start_of(t->rig, &t->rig->views[i])};
        t->all_pixels += width * height;
        t->run_room = max_size(t->run_room, width * height / 8);
    }
    t->batch = min_size(divide_up(BATCH_PIXELS, t->all_pixels), MAX_BATCH);
    const size_t workers = min_size(t->context->threads, t->batch);
    t->maps = reach_allocate(t->context, workers, t->all_pixels);
    t->runs = reach_allocate(t->context, workers * t->run_room, sizeof *t->runs);
    t->edges = reach_allocate(t->context, workers * t->count, sizeof(edge[MAX_EDGES_A_VIEW]));
    bool ready = t->maps && t->runs && t->edges;
    for (size_t i = 0; ready && i < t->count; i++) {
        const reach_camera *camera = &t->viewpoints[i].camera;
        t->cameras[i].pixels =
            reach_allocate(t->context, t->batch, 3 * camera->width * camera->height);
        ready = t->cameras[i].pixels;
    }
    return ready ? REACH_OK : OUT_OF_MEMORY(error);
}

static bool is_unexpected(const tracker *t) {
    bool unexpected = false;
    for (size_t i = 0; i < t->count; i++)
        unexpected |= t->feeds[i].unexpected;
    return unexpected;
}

static void read_camera(const void *job, size_t camera, size_t worker) {
    (void)worker;
    tracker *t = (tracker *)job;
    camera_state *c = &t->cameras[camera];
    feed *f = &t->feeds[camera];
    if (!t->now.count)
        c->status = reach_feed_read(f, image_at(t, camera, 0), &c->error);
    for (size_t slot = 0; slot < t->now.count; slot++) {
        /* The labelled frame is still in the first slot. */
        const size_t shared = t->now.first + slot;
        const size_t wanted = c->frames[slot] =
            reach_feed_find(f, shared ? f->next : 0, shared, t->result->trc.rate_hz);
        while (wanted != SIZE_MAX && f->next <= wanted && c->status == REACH_OK && !f->unexpected &&
               !cancelled(t->context->watch))
            c->status = reach_feed_read(
                f, f->next == wanted ? image_at(t, camera, slot) : (reach_image){0}, &c->error);
    }
}

/* An empty batch stands for the labelled frames. */
static reach_status read_batch(tracker *t, range frames, reach_error *error) {
    t->now = frames;
    if (t->trial->parallel_sources)
        reach_parallel(t->context, t->count, read_camera, t);
    for (size_t i = 0; i < t->count; i++) {
        if (!t->trial->parallel_sources)
            read_camera(t, i, 0);
        if (t->cameras[i].status != REACH_OK)
            return FAIL(error, t->cameras[i].status, "%s", t->cameras[i].error.message);
    }
    return reach_watch_status(t->context, error);
}

static reach_status learn_colours(tracker *t, reach_error *error) {
    TRY(read_batch(t, (range){0, 0}, error));
    picture pictures[REACH_MAX_CAMERAS];
    for (size_t i = 0; i < t->count; i++)
        t->cameras[i].frames[0] = 0;
    list_pictures(t, 0, 0, pictures);
    for (size_t i = 0; i < t->count; i++)
        reach_map_labels(&t->trial->labels[i], &pictures[i].map);
    return is_unexpected(t)
               ? REACH_OK
               : reach_learn_colours(t->context, pictures, t->count, t->viewpoints, error);
}

static bool is_used(const arm_fit *fit, size_t camera) {
    return (fit->views[0] | fit->views[1] | fit->views[2]) >> camera & 1;
}

/* From the working size to the source's. */
static reach_pixel enlarged(const tracker *t, size_t camera, reach_pixel p) {
    const reach_camera *full = &t->trial->calibration->cameras[camera],
                       *small = &t->viewpoints[camera].camera;
    return (reach_pixel){(p.x + 0.5) * full->focal.x / small->focal.x - 0.5,
                         (p.y + 0.5) * full->focal.y / small->focal.y - 0.5};
}

static reach_view view_of(const tracker *t, size_t camera, size_t slot, const arm_chain *chain) {
    const reach_camera *full = &t->trial->calibration->cameras[camera];
    const reach_pixel origin = enlarged(t, camera, (reach_pixel){0});
    reach_view view = {.frame = t->cameras[camera].frames[slot],
                       .used = is_used(&t->fits[slot], camera)};
    for (size_t k = 0; k < REACH_PARTS; k++) {
        const reach_ellipse e = chain->parts[k];
        view.parts[k] = (reach_ellipse){.centre = enlarged(t, camera, e.centre),
                                        .major = pixel_minus(enlarged(t, camera, e.major), origin),
                                        .minor = pixel_minus(enlarged(t, camera, e.minor), origin)};
    }
    for (size_t k = 0; k < REACH_JOINTS; k++)
        view.joints[k] = reach_camera_project(full, t->fits[slot].pose.joints[k]);
    return view;
}

static void find_arm(const void *job, size_t task, size_t worker) {
    tracker *t = (tracker *)job;
    const size_t slot = task * t->stride;
    picture pictures[REACH_MAX_CAMERAS];
    arm_chain chains[REACH_MAX_CAMERAS];
    list_pictures(t, slot, worker, pictures);
    for (size_t i = 0; i < t->count; i++) {
        const picture *p = &pictures[i];
        if (p->image.pixels)
            t->kernels->classify(&p->from->colours, p->image.pixels, p->map.width * p->map.height,
                                 p->map.parts);
        chains[i] = reach_find_chain(p, &t->shape, t->runs + worker * t->run_room, t->run_room);
        for (size_t k = 0; k < REACH_JOINTS; k++)
            t->cameras[i].joints[slot][k] = keypoint_at(enlarged(t, i, chains[i].joints[k]));
    }
    t->fits[slot] = reach_find_pose(pictures, chains, t->count, &t->shape,
                                    t->edges + worker * t->count * MAX_EDGES_A_VIEW);
    for (size_t i = 0; t->result->views && i < t->count; i++)
        t->result
            ->views[(t->now.first + slot) * t->rig->calibration->count + t->rig->views[i].camera] =
            view_of(t, i, slot, &chains[i]);
}

static void find_arms(tracker *t, size_t most) {
    t->stride = divide_up(t->now.count, most);
    reach_parallel(t->context, divide_up(t->now.count, t->stride), find_arm, t);
}

/* Takes the median shape of the whole arms in some of the batch's frames, if there are any. */
static void measure_shape(tracker *t) {
    find_arms(t, LEARNING_FRAMES);
    for (size_t k = 0; k < REACH_PARTS; k++) {
        double lengths_m[LEARNING_FRAMES], radii_m[LEARNING_FRAMES];
        size_t count = 0;
        for (size_t slot = 0; slot < t->now.count; slot += t->stride) {
            const arm_pose *pose = &t->fits[slot].pose;
            if (!is_seen(pose->joints[REACH_HAND]))
                continue;
            t->shape.shoulder = count ? t->shape.shoulder : pose->joints[REACH_SHOULDER];
            lengths_m[count] = distance(pose->joints[k], pose->joints[k + 1]);
            radii_m[count++] = pose->radius_m[k];
        }
        if (!count)
            return;
        t->shape.length_m[k] = reach_median(lengths_m, count);
        t->shape.radius_m[k] = reach_median(radii_m, count);
    }
    t->shape.measured = true;
}

static reach_status start_result(tracker *t, reach_error *error) {
    reach_context *context = t->context;
    static const char *const names[][REACH_JOINTS] = {{"LShoulder", "LElbow", "LWrist", "LHand"},
                                                      {"RShoulder", "RElbow", "RWrist", "RHand"}};
    double rate_hz;
    size_t frames;
    reach_reconstruction *result = t->result;
    reach_reconstruction_free(context, result);
    *result = (reach_reconstruction){0};
    TRY(reach_share_times(context, t->feeds, t->count, &rate_hz, &frames, error));
    TRY(reach_trc_create(context, names[t->trial->side == REACH_SIDE_RIGHT], REACH_JOINTS, frames,
                         rate_hz, &result->trc, error));
    reach_rig_clear(t->rig);
    for (size_t i = 0; i < t->count; i++) {
        const reach_source *source = t->trial->sources[i];
        t->rig->views[i].recording = (recording){.name = source->name,
                                                 .skeleton = t->rig->skeleton,
                                                 .interval_s = 1 / rate_hz,
                                                 .width = source->width,
                                                 .height = source->height};
        t->cameras[i].forearms_found = t->cameras[i].forearms_used = 0;
    }
    if (!t->trial->keep_views)
        return REACH_OK;
    const size_t count = frames * t->rig->calibration->count;
    if (!(result->views = reach_allocate(context, count, sizeof *result->views)))
        return OUT_OF_MEMORY(error);
    const reach_ellipse none = {.centre = NO_PIXEL, .major = NO_PIXEL, .minor = NO_PIXEL};
    for (size_t i = 0; i < count; i++) /* as a spare camera's stay */
        result->views[i] = (reach_view){.frame = SIZE_MAX,
                                        .parts = {none, none, none},
                                        .joints = {NO_PIXEL, NO_PIXEL, NO_PIXEL, NO_PIXEL}};
    return REACH_OK;
}

static reach_status keep_frame(tracker *t, size_t slot, reach_error *error) {
    const arm_fit *fit = &t->fits[slot];
    for (size_t k = 0; k < REACH_JOINTS; k++)
        *trc_point(&t->result->trc, t->now.first + slot, k) = fit->pose.joints[k];
    for (size_t i = 0; i < t->count; i++) {
        camera_state *c = &t->cameras[i];
        rig_view *v = &t->rig->views[i];
        if (c->frames[slot] == SIZE_MAX)
            continue;
        t->result->frames_used[v->camera] += is_used(fit, i);
        if (c->joints[slot][REACH_WRIST].confidence > 0) {
            c->forearms_found++;
            c->forearms_used += fit->views[REACH_FOREARM] >> i & 1;
        }
        person arm;
        for (size_t k = 0; k < REACH_JOINTS; k++)
            arm.keypoints[k] = c->joints[slot][k];
        const double *times_s = t->trial->sources[i]->times_s;
        TRY(reach_recording_add(t->context, &v->recording, times_s[c->frames[slot]] - times_s[0],
                                &arm, 1, error));
    }
    return REACH_OK;
}

/* Stops early if a source's frames are not those that it declared. */
static reach_status follow(tracker *t, reach_error *error) {
    const reach_trc *trc = &t->result->trc;
    TRY(learn_colours(t, error));
    for (size_t first = 0; first < trc->frame_count && !is_unexpected(t); first += t->batch) {
        TRY(reach_watch_report(t->watch, (double)first / (double)trc->frame_count, error));
        TRY(read_batch(t, (range){first, min_size(t->batch, trc->frame_count - first)}, error));
        if (is_unexpected(t))
            break;
        if (!t->shape.measured)
            measure_shape(t);
        find_arms(t, MAX_BATCH);
        TRY(reach_watch_status(t->context, error));
        for (size_t slot = 0; slot < t->now.count; slot++)
            TRY(keep_frame(t, slot, error));
    }
    return REACH_OK;
}

static reach_status run(tracker *t, bool again, reach_error *error) {
    TRY(set_up(t, error));
    for (int attempt = 0; attempt < 2; attempt++) {
        for (size_t i = 0; (again || attempt) && i < t->count; i++)
            TRY(reach_feed_restart(t->context, &t->feeds[i], error));
        TRY(start_result(t, error));
        TRY(follow(t, error));
        if (!is_unexpected(t))
            return REACH_OK;
    }
    return FAIL(error, REACH_ERROR_DATA, "a video changed while it was read");
}

reach_status reach_track_pass(watch *w, const reach_trial *trial, rig *r, bool again,
                              reach_reconstruction *result, uint32_t *doubted, reach_error *error) {
    reach_context *context = r->context;
    tracker *t = reach_allocate_zeroed(context, 1, sizeof *t);
    if (!t)
        return OUT_OF_MEMORY(error);
    t->watch = w;
    t->context = context;
    t->rig = r;
    t->trial = trial;
    t->kernels = reach_kernels_for(context->isa)->colour;
    t->result = result;
    t->count = r->count;
    const reach_status status = run(t, again, error);
    *doubted = 0;
    for (size_t i = 0; i < t->count; i++) {
        const camera_state *c = &t->cameras[i];
        *doubted |= (uint32_t)(4 * c->forearms_used < 3 * c->forearms_found) << i;
        reach_recording_finish(&r->views[i].recording);
        reach_free(context, c->pixels);
    }
    reach_free(context, t->maps);
    reach_free(context, t->runs);
    reach_free(context, t->edges);
    reach_free(context, t);
    return status;
}
