/* A folder of PNGs as a source. Its frames are decoded in parallel. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/watch.h"
#include "reach/source.h"

typedef struct folder {
    reach_source source;
    reach_context *context;
    LIST(char *) names;
    double *times_s;
    size_t next;
    char path[PATH_MAX];
} folder;

/* Letters compare without their case, and runs of digits as numbers. */
static int natural_order(const void *left, const void *right) {
    static const char digits[] = "0123456789";
    const char *const first = *(char *const *)left, *const second = *(char *const *)right;
    const char *a = first, *b = second;
    while (*a || *b) {
        int order = tolower((unsigned char)*a) - tolower((unsigned char)*b);
        size_t length = 1;
        if (strspn(a, digits) && strspn(b, digits)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, digits);
            order = length == strspn(b, digits) ? memcmp(a, b, length)
                                                : (int)(length - strspn(b, digits));
        }
        if (order)
            return order;
        a += length;
        b += length;
    }
    return strcmp(first, second);
}

/* Hidden files include the "._frame.png" that macOS leaves beside each picture. */
static bool is_frame(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR && extension &&
           !strcasecmp(extension, ".png");
}

static reach_status list_frames(folder *f, DIR *directory, reach_error *error) {
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (!is_frame(entry))
            continue;
        if (f->names.count == REACH_MAX_FRAMES)
            return FAIL(error, REACH_ERROR_DATA, "it has more than %d frames", REACH_MAX_FRAMES);
        char *name = reach_copy_text(f->context, entry->d_name, strlen(entry->d_name));
        if (!name || !LIST_PUSH(f->context, f->names, name)) {
            reach_free(f->context, name);
            return OUT_OF_MEMORY(error);
        }
    }
    if (!f->names.count)
        return FAIL(error, REACH_ERROR_DATA, "the folder has no PNG files");
    qsort(f->names.items, f->names.count, sizeof *f->names.items, natural_order);
    return REACH_OK;
}

static reach_status load_frame(const folder *f, size_t index, reach_image *image,
                               reach_error *error) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", f->path, f->names.items[index]);
    return reach_image_load(f->context, path, image, error);
}

typedef struct outcome {
    reach_status status;
    reach_error error;
} outcome;

typedef struct read_job {
    const folder *folder;
    reach_frame *frames;
    outcome *outcomes;
} read_job;

static void read_frame(const void *argument, size_t task, size_t worker) {
    (void)worker;
    const read_job *job = argument;
    const size_t index = job->folder->next + task;
    reach_frame *frame = &job->frames[task];
    outcome *o = &job->outcomes[task];
    reach_image image = {0};
    frame->time_s = job->folder->times_s[index];
    o->status = frame->image.pixels || frame->preview.pixels
                    ? load_frame(job->folder, index, &image, &o->error)
                    : REACH_OK;
    const reach_image *wanted[] = {&frame->image, &frame->preview};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (o->status == REACH_OK && wanted[i]->pixels)
            o->status = reach_image_resize(job->folder->context, &image, wanted[i], &o->error);
    reach_image_free(job->folder->context, &image);
}

static reach_status read_frames(reach_source *source, reach_frame *frames, size_t *count,
                                reach_error *error) {
    folder *f = (folder *)source;
    *count = min_size(*count, f->names.count - f->next);
    outcome *outcomes = reach_allocate(f->context, *count, sizeof *outcomes);
    if (!outcomes)
        return OUT_OF_MEMORY(error);
    watch w;
    const reach_context *watched = reach_watch_start(&w, f->context, REACH_STAGE_FRAMES);
    w.done = (double)f->next / (double)f->names.count;
    reach_parallel(watched, *count, read_frame, &(read_job){f, frames, outcomes});
    f->next += *count;
    reach_status status = reach_watch_status(watched, error);
    for (size_t i = 0; i < *count && status == REACH_OK; i++)
        if (outcomes[i].status != REACH_OK)
            status = FAIL(error, outcomes[i].status, "%s", outcomes[i].error.message);
    reach_free(f->context, outcomes);
    return status;
}

static reach_status rewind_folder(reach_source *source, reach_error *error) {
    (void)error;
    ((folder *)source)->next = 0;
    return REACH_OK;
}

static void close_folder(reach_source *source) {
    folder *f = (folder *)source;
    for (size_t i = 0; i < f->names.count; i++)
        reach_free(f->context, f->names.items[i]);
    reach_free(f->context, f->names.items);
    reach_free(f->context, f->times_s);
    reach_free(f->context, f);
}

static reach_status open_folder(folder *f, const char *path, double rate_hz, reach_error *error) {
    DIR *directory = opendir(path);
    if (!directory)
        return FAIL(error, reach_status_of_errno(errno), "%s: %m", path);
    const reach_status status = list_frames(f, directory, error);
    closedir(directory);
    TRY(blame(status, path, error));

    f->times_s = reach_allocate(f->context, f->names.count, sizeof *f->times_s);
    if (!f->times_s)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < f->names.count; i++)
        f->times_s[i] = (double)i / rate_hz;
    snprintf(f->path, sizeof f->path, "%s", path);
    reach_image first;
    TRY(load_frame(f, 0, &first, error));
    f->source = (reach_source){.name = f->path,
                               .width = first.width,
                               .height = first.height,
                               .frame_count = f->names.count,
                               .times_s = f->times_s,
                               .read = read_frames,
                               .rewind = rewind_folder,
                               .close = close_folder};
    reach_image_free(f->context, &first);
    return REACH_OK;
}

reach_status reach_source_open_folder(reach_context *context, const char *path, double rate_hz,
                                      reach_source **source, reach_error *error) {
    *source = NULL;
    if (!(rate_hz >= REACH_MIN_RATE_HZ && rate_hz <= REACH_MAX_RATE_HZ))
        return FAIL(error, REACH_ERROR_ARGUMENT, "the frame rate must be from %g to %.0f Hz",
                    REACH_MIN_RATE_HZ, REACH_MAX_RATE_HZ);
    folder *f = reach_allocate_zeroed(context, 1, sizeof *f);
    if (!f)
        return OUT_OF_MEMORY(error);
    f->context = context;
    const reach_status status = open_folder(f, path, rate_hz, error);
    if (status == REACH_OK)
        *source = &f->source;
    else
        close_folder(&f->source);
    return status;
}

void reach_source_close(reach_source *source) {
    if (source)
        source->close(source);
}
