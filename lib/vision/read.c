/* Reads a source once, for a clip and a meter together. */
#include "vision/read.h"

#include <math.h>

#include "base/watch.h"
#include "vision/clip.h"
#include "vision/meter.h"

typedef struct reading {
    reach_context *context;
    reach_source *source;
    reach_selection selection;
    reach_clip *clip;   /* may be NULL */
    reach_meter *meter; /* may be NULL */
    /* A source resizes whole frames by itself. Those to be cropped come through here, one at a
     * time. */
    reach_image full;
    size_t done;
    bool as_announced; /* once it is not, the rest is read only for its times */
} reading;

static reach_status read_batch(reading *r, size_t *count, reach_error *error) {
    const reach_source *source = r->source;
    reach_frame frames[METER_BATCH] = {0};
    for (size_t i = 0; r->as_announced && i < *count && r->done + i < source->frame_count; i++) {
        if (r->clip)
            frames[i].image = reach_clip_image(r->clip, r->done + i);
        if (r->meter)
            frames[i].preview = reach_meter_place(r->meter, source->times_s[r->done + i]);
    }
    const reach_image kept = frames[0].image;
    const bool crops = r->full.pixels && kept.pixels;
    frames[0].image = crops ? r->full : kept;
    const size_t expected =
        min_size(*count, source->frame_count - min_size(r->done, source->frame_count));
    TRY(source->read(r->source, frames, count, error));
    r->as_announced &= *count == expected;
    for (size_t i = 0; r->as_announced && i < *count; i++)
        r->as_announced = frames[i].time_s == source->times_s[r->done + i];
    r->done += *count;
    if (r->as_announced && crops)
        TRY(reach_clip_fit(r->clip, &r->full, &kept, error));
    watch w;
    reach_context *watched = reach_watch_start(&w, r->context, REACH_STAGE_FRAMES);
    TRY(reach_watch_report(&w, fmin((double)r->done / (double)source->frame_count, 1), error));
    return r->as_announced && r->meter ? reach_meter_flush(r->meter, watched, error) : REACH_OK;
}

static reach_status read_all(reading *r, const reach_clip_settings *settings,
                             reach_tensors **inputs, reach_motion *motion, reach_error *error) {
    const reach_source *source = r->source;
    TRY(blame(reach_check_times(source->times_s, source->frame_count, error), source->name, error));
    if (settings)
        TRY(reach_clip_create(r->context, settings, source->times_s, source->frame_count, &r->clip,
                              error));
    if (motion) {
        TRY(reach_meter_create(r->context, source->width, source->height, &r->meter, error));
        TRY(reach_meter_select(r->meter, r->selection, error));
    }
    if (settings && settings->framing != REACH_FRAMING_WHOLE) {
        r->full = (reach_image){reach_allocate(r->context, source->height, 3 * source->width),
                                source->width, source->height, 0};
        if (!r->full.pixels)
            return OUT_OF_MEMORY(error);
    }

    const size_t batch = r->full.pixels ? 1 : METER_BATCH;
    for (size_t count = batch; count == batch;)
        TRY(read_batch(r, &count, error));
    if (r->as_announced && motion)
        TRY(reach_meter_finish(r->meter, motion, error));
    if (!r->as_announced || !r->clip)
        return REACH_OK;
    r->clip->supplied = r->done;
    return reach_clip_finish(r->clip, inputs, error);
}

reach_status reach_read_selected(reach_context *context, reach_source *source,
                                 const reach_clip_settings *settings, reach_selection selection,
                                 reach_tensors **inputs, reach_motion *motion, reach_error *error) {
    if (settings)
        *inputs = NULL;
    if (motion)
        *motion = (reach_motion){REACH_MOTION_UNCLEAR};
    for (int attempt = 0; attempt < 2; attempt++) {
        if (attempt) {
            reach_log(context, REACH_LOG_INFO,
                      "%s: its frames are not those that it lists, so it is read twice",
                      source->name);
            TRY(source->rewind(source, error));
        }
        reading r = {context, source, selection, .as_announced = true};
        const reach_status status = read_all(&r, settings, inputs, motion, error);
        reach_clip_destroy(r.clip);
        reach_meter_destroy(r.meter);
        reach_free(context, r.full.pixels);
        if (status != REACH_OK && motion)
            reach_motion_free(context, motion);
        if (status != REACH_OK || r.as_announced)
            return status;
    }
    return FAIL(error, REACH_ERROR_DATA, "%s: it changed while it was read", source->name);
}

reach_status reach_source_read(reach_context *context, reach_source *source,
                               const reach_clip_settings *settings, reach_tensors **inputs,
                               reach_motion *motion, reach_error *error) {
    return reach_read_selected(context, source, settings, (reach_selection){0}, inputs, motion,
                               error);
}
