#include "assess/cuts.h"

#include "kinematics/repetitions.h"
#include "vision/clip.h"
#include "vision/read.h"
#include "vision/replay.h"

/* As parts of a reach's duration: the rest that a cut keeps on either side, and the most that a
 * clip may have on either side and be left as it is. */
static const double margin_part = 0.2, filled_part = 0.5;

/* How many of the source's frames are before that time, counted from the first. */
static size_t frames_before(const reach_source *source, double time_s) {
    return reach_first_from(source->times_s, (range){0, source->frame_count},
                            source->times_s[0] + time_s);
}

static range frames_between(const reach_source *source, double from_s, double to_s) {
    const size_t first = frames_before(source, from_s - SELECTION_SLACK_S);
    return (range){first, max_size(frames_before(source, to_s + SELECTION_SLACK_S), first) - first};
}

static range selected_frames(const reach_source *source, reach_selection selection) {
    return frames_between(source, selection.from_s, selection.to_s ? selection.to_s : INFINITY);
}

/* The reach with its margins, which stop short of any other movement. */
static range frames_of(const reach_source *source, reach_selection selection,
                       const reach_repetitions *all, size_t index) {
    const range selected = selected_frames(source, selection);
    const reach_repetition *r = &all->items[index];
    if (selection.task == REACH_TASK_WHOLE)
        return selected;
    const double start_s = r->start_s, end_s = r->phases[0].end_s, duration_s = end_s - start_s;
    const double *times_s = source->times_s,
                 lead_s = start_s - (times_s[selected.first] - times_s[0]),
                 tail_s = times_s[selected.first + selected.count - 1] - times_s[0] - end_s;
    if (all->count == 1 && r->phase_count == 1 && fmax(lead_s, tail_s) <= filled_part * duration_s)
        return selected;
    const double from_s = fmax(start_s - margin_part * duration_s, index ? r[-1].end_s : 0);
    const double moves_on_s = selection.task == REACH_TASK_DRINK ? end_s
                              : r->phase_count > 1 ? r->phases[r->phase_count - 1].start_s
                                                   : INFINITY;
    const double to_s = fmin(end_s + margin_part * duration_s, moves_on_s);
    const range frames = overlap(frames_between(source, from_s, to_s), selected);
    /* Flow needs two, and the first phase of a drink may be very brief. */
    return frames.count > 1 ? frames : (range){min_size(frames.first, source->frame_count - 2), 2};
}

static reach_status hand_over(const cutting *how, cut c, reach_error *error) {
    const reach_status status = how->receive(how->user, &c, error);
    reach_tensors_destroy(c.inputs);
    return status;
}

static reach_status make_cut(const cutting *how, replay *r, size_t repetition, range frames,
                             reach_error *error) {
    cut c = {.repetition = repetition, .frames = frames};
    reach_replay_span(r, frames);
    TRY(reach_source_read(r->context, &r->source, how->settings, &c.inputs, NULL, error));
    return hand_over(how, c, error);
}

static reach_status make_cuts(const cutting *how, replay *r, const reach_repetitions *all,
                              reach_error *error) {
    if (!all->measured && how->even_if_still)
        return make_cut(how, r, NO_REPETITION, selected_frames(r->original, how->selection), error);
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].withheld)
            continue;
        TRY(make_cut(how, r, i, frames_of(r->original, how->selection, all, i), error));
        if (how->first_only)
            break;
    }
    return REACH_OK;
}

static reach_status check_span(const reach_source *source, reach_selection selection,
                               reach_error *error) {
    TRY(reach_check_selection(selection, error));
    if (source->frame_count < 2 || selected_frames(source, selection).count >= 2)
        return REACH_OK;
    return FAIL(error, REACH_ERROR_DATA,
                "%s: the span has under two frames; the recording runs from 0 to %.2f s",
                source->name, source->times_s[source->frame_count - 1] - source->times_s[0]);
}

/* With nothing to cut, one pass gives the inputs too. */
static reach_status take_whole(reach_context *context, reach_source *source, const cutting *how,
                               reach_motion *motion, reach_error *error) {
    cut c = {0};
    TRY(reach_read_selected(context, source, how->settings, how->selection, &c.inputs, motion,
                            error));
    c.frames = (range){0, source->frame_count};
    c.repetition = motion->repetitions.measured ? 0 : NO_REPETITION;
    if (c.repetition != NO_REPETITION || how->even_if_still)
        return hand_over(how, c, error);
    reach_tensors_destroy(c.inputs);
    return REACH_OK;
}

reach_status reach_cut_source(reach_context *context, reach_source *source, const cutting *how,
                              reach_motion *motion, reach_error *error) {
    const reach_selection selection = how->selection;
    *motion = (reach_motion){.status = REACH_MOTION_UNCLEAR};
    TRY(check_span(source, selection, error));
    if (how->settings && selection.task == REACH_TASK_WHOLE && !selection.from_s && !selection.to_s)
        return take_whole(context, source, how, motion, error);
    replay r;
    reach_status status = reach_replay_start(context, source, how->settings, &r, error);
    if (status == REACH_OK)
        status = reach_read_selected(context, &r.source, NULL, selection, NULL, motion, error);
    if (status == REACH_OK && how->settings)
        status = make_cuts(how, &r, &motion->repetitions, error);
    reach_replay_free(&r);
    return status;
}
