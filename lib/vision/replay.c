#include "vision/replay.h"

#include <string.h>

/* Beyond this many for each of a clip's frames, shrinking them all costs more than decoding again,
 * and they would take more memory than the clip. */
enum { KEPT_A_CLIP_FRAME = 4, SKIP_BATCH = 32 };

static reach_image kept_frame(const replay *r, size_t index) {
    return (reach_image){r->kept + index * 3 * r->size * r->size, r->size, r->size, 0};
}

static void show_span(replay *r, range frames) {
    r->span = frames;
    r->next = frames.first;
    r->source.frame_count = frames.count;
    r->source.times_s = r->original->times_s + frames.first;
}

static reach_status read_original(replay *r, reach_frame *frames, size_t *count,
                                  reach_error *error) {
    TRY(r->original->read(r->original, frames, count, error));
    r->original_next += *count;
    return REACH_OK;
}

static reach_status record(replay *r, reach_frame *frames, size_t *count, reach_error *error) {
    for (size_t i = 0; r->kept && i < *count && r->original_next + i < r->kept_count; i++)
        frames[i].image = kept_frame(r, r->original_next + i);
    return read_original(r, frames, count, error);
}

static reach_status seek(replay *r, reach_error *error) {
    if (r->original_next > r->next) {
        TRY(r->original->rewind(r->original, error));
        r->original_next = 0;
        r->source.times_s = r->original->times_s + r->span.first;
    }
    while (r->original_next < r->next) {
        reach_frame skipped[SKIP_BATCH] = {0};
        size_t count = min_size(SKIP_BATCH, r->next - r->original_next);
        TRY(reach_progress(r->context, REACH_STAGE_FRAMES, 0, error));
        TRY(read_original(r, skipped, &count, error));
        if (!count)
            return FAIL(error, REACH_ERROR_DATA, "%s: it changed while it was read",
                        r->source.name);
    }
    return REACH_OK;
}

static reach_status read_frames(reach_source *source, reach_frame *frames, size_t *count,
                                reach_error *error) {
    replay *r = (replay *)source;
    if (!r->replaying)
        return record(r, frames, count, error);
    *count = min_size(*count, r->span.first + r->span.count - r->next);
    const bool is_kept = r->kept && r->span.first + r->span.count <= r->kept_count;
    if (!is_kept && *count) {
        TRY(seek(r, error));
        TRY(read_original(r, frames, count, error));
    }
    for (size_t i = 0; is_kept && i < *count; i++) {
        frames[i].time_s = r->original->times_s[r->next + i];
        if (frames[i].image.pixels)
            memcpy(frames[i].image.pixels, kept_frame(r, r->next + i).pixels,
                   3 * r->size * r->size);
    }
    r->next += *count;
    return REACH_OK;
}

static reach_status rewind_frames(reach_source *source, reach_error *error) {
    replay *r = (replay *)source;
    if (!r->replaying) {
        TRY(r->original->rewind(r->original, error));
        r->original_next = 0;
    }
    show_span(r, r->replaying ? r->span : (range){0, r->original->frame_count});
    return REACH_OK;
}

reach_status reach_replay_start(reach_context *context, reach_source *original,
                                const reach_clip_settings *settings, replay *r,
                                reach_error *error) {
    *r = (replay){.source = *original, .context = context, .original = original};
    r->source.read = read_frames;
    r->source.rewind = rewind_frames;
    r->source.close = NULL;
    if (!settings || settings->framing != REACH_FRAMING_WHOLE ||
        original->frame_count > KEPT_A_CLIP_FRAME * settings->frames)
        return REACH_OK;
    r->size = settings->size;
    r->kept_count = original->frame_count;
    r->kept = reach_allocate(context, r->kept_count, 3 * r->size * r->size);
    return r->kept ? REACH_OK : OUT_OF_MEMORY(error);
}

void reach_replay_span(replay *r, range frames) {
    r->replaying = true;
    show_span(r, frames);
}

void reach_replay_free(replay *r) {
    reach_free(r->context, r->kept);
}
