/* All distances here are parts of how far the hand goes, so they need no scale, and they allow for
 * a path from optical flow, which drifts. */
#include "kinematics/segments.h"

/* Of the largest repetition's extent: anything smaller is a fidget. */
static const double least_part = 0.25;
/* Of a repetition's own extent: a stop this near the resting place is back, or this near in a path
 * that drifts. */
static const double back_part = 0.4, drifted_part = 0.65;
/* A stop this far from it may be the far place: less where the recording ends there, since it then
 * cannot be a pause on the way back. */
static const double far_part = 0.65, last_far_part = 0.45, same_place = 0.1;
static const double turn_s = 0.15; /* a hand that stays for less than this only turns */
static const double hold_s = 0.6;  /* and one that stays for longer has settled */
/* A step of a tenth of the extent belongs to a movement across a pause this long. The pause may
 * grow with the square of the step: a shift in the chair does not, and a slow patient's step does.
 */
static const double tenth_pause_s = 1.5, step_s = 0.5, least_gain = 0.02;
static const double leisurely_s = 2; /* a hand that would cover its extent in this is moving */
enum { MAX_RESTING_PLACES = 8 };     /* that are tried, from the start of the recording */

typedef struct survey {
    const hand_path *path;
    const stop *stops;
    size_t count;
    double least_extent, back_part;
    reach_task task;
} survey;

/* The hand's way out from a resting place and back, as stops. */
typedef struct excursion {
    reach_point home;
    double extent;
    size_t first, farthest, last;
    bool returns;
} excursion;

static double away(const survey *s, const excursion *e, size_t index) {
    return distance(s->stops[index].place, e->home);
}

/* Whether a step that gains this much belongs to a movement, if it and its pause take the samples
 * from `from` to `to`. */
static bool belongs(const survey *s, const excursion *e, double gain, size_t from, size_t to) {
    const double taken_s = (double)(to - from) / s->path->rate_hz, tenths = 10 * gain / e->extent;
    return gain > least_gain * e->extent && taken_s < step_s + tenth_pause_s * tenths * tenths;
}

/* Takes in the small steps with which the hand set out. `first` starts at the last stop near home.
 */
static void extend_start(const survey *s, size_t home, excursion *e) {
    for (size_t k = e->first; k-- > home;)
        if (belongs(s, e, away(s, e, e->first) - away(s, e, k), s->stops[k].leaves,
                    s->stops[e->first].leaves))
            e->first = k;
}

/* The same for those that bring it the rest of the way, as from a cup that it has put down. */
static void extend_end(const survey *s, excursion *e) {
    for (size_t k = e->last + 1; k < s->count && away(s, e, k) < (s->back_part + 0.1) * e->extent;
         k++)
        if (belongs(s, e, away(s, e, e->last) - away(s, e, k), s->stops[e->last].arrives,
                    s->stops[k].arrives))
            e->last = k;
}

/* A hand that comes back to where it had waited on its way out rests there: what went before only
 * brought it into place, as from the lap to the table. */
static void drop_approach(const survey *s, excursion *e) {
    const reach_point end = s->stops[e->last].place;
    if (distance(s->stops[e->first].place, end) < same_place * e->extent)
        return;
    for (size_t k = e->first + 1; k < e->farthest; k++)
        if (distance(s->stops[k].place, end) < same_place / 2 * e->extent &&
            dwell_s(s->path, &s->stops[k]) > hold_s)
            e->first = k;
}

/* Whether the hand is back at `last`. A recording that ends just after a turn may end with the
 * correction of an overshoot, which no allowance for drift must take for a return. */
static bool is_back(const survey *s, const excursion *e) {
    const bool may_correct =
        e->last + 1 == s->count && dwell_s(s->path, &s->stops[e->farthest]) < turn_s;
    return away(s, e, e->last) < (may_correct ? back_part : s->back_part) * e->extent;
}

/* The next one from the stop `home`. False if the hand stays near it to the end. */
static bool find_excursion(const survey *s, size_t home, excursion *e) {
    *e = (excursion){.home = s->stops[home].place, .last = home};
    while (!e->returns && e->last + 1 < s->count) {
        const double here = away(s, e, ++e->last);
        if (here > e->extent) {
            e->extent = here;
            e->farthest = e->last;
        }
        e->returns = e->extent > s->least_extent && is_back(s, e);
    }
    if (e->extent <= s->least_extent)
        return false;
    for (e->first = e->farthest; away(s, e, e->first) >= back_part * e->extent;)
        e->first--;
    extend_start(s, home, e);
    if (e->returns)
        extend_end(s, e);
    if (e->returns && s->task == REACH_TASK_REACH && !s->path->drifts)
        drop_approach(s, e);
    return true;
}

typedef struct census {
    size_t returns;
    double largest;
    bool ends_away;
} census;

static census count_from(const survey *s, size_t home) {
    census c = {0};
    for (excursion e; find_excursion(s, home, &e); home = e.last) {
        c.returns += e.returns;
        c.ends_away = !e.returns;
        c.largest = fmax(c.largest, e.extent);
    }
    return c;
}

static bool starts_moving(const survey *s, double largest) {
    return s->stops[0].leaves == 0 && s->stops[0].speed * leisurely_s > largest;
}

/* It is where the recording starts, unless the hand is on its way there, as from the lap to the
 * table: the repetitions then show only from a later stop. */
static size_t find_resting_place(survey s, double largest) {
    const size_t from_start = count_from(&s, 0).returns;
    if (from_start > 1)
        return 0;
    const size_t needed = from_start ? 3 : starts_moving(&s, largest) ? 1 : 2;
    s.least_extent = fmax(s.least_extent, back_part * largest);
    for (size_t home = 1; home < min_size(s.count, MAX_RESTING_PLACES); home++)
        if (count_from(&s, home).returns >= needed)
            return home;
    return 0;
}

static double time_near_s(const survey *s, size_t place, double near) {
    double sum_s = 0;
    for (const stop *at = s->stops; at < s->stops + s->count; at++)
        sum_s += distance(at->place, s->stops[place].place) < near ? dwell_s(s->path, at) : 0;
    return sum_s;
}

/* A recording that starts in mid-movement may come to the far place first, and the returns would
 * then pass for reaches. The other place is the resting place if the hand both ends there and
 * spends more time there. */
static size_t tell_rest_from_far(const survey *s, size_t home, double largest) {
    excursion e;
    if (!starts_moving(s, largest) || !find_excursion(s, home, &e) || !e.returns ||
        !count_from(s, home).ends_away || count_from(s, e.farthest).ends_away)
        return home;
    const double near = back_part * e.extent;
    return time_near_s(s, e.farthest, near) > time_near_s(s, home, near) ? e.farthest : home;
}

/* It is the farthest stop, unless the hand overshot and then plainly stayed somewhere nearer. A
 * shift after it has settled does not count, nor does a pause on the way back from a hold. */
static size_t find_far_place(const survey *s, const excursion *e) {
    const size_t end = e->last + !e->returns;
    size_t far = e->farthest;
    for (size_t k = far; k < end; k++)
        far = dwell_s(s->path, &s->stops[k]) > dwell_s(s->path, &s->stops[far]) ? k : far;
    double elsewhere_s = 0;
    for (size_t k = e->farthest; k < end; k++)
        if (distance(s->stops[k].place, s->stops[far].place) > same_place * e->extent)
            elsewhere_s = fmax(elsewhere_s, dwell_s(s->path, &s->stops[k]));
    if ((e->returns && elsewhere_s > hold_s) ||
        dwell_s(s->path, &s->stops[far]) < 2 * elsewhere_s + turn_s ||
        away(s, e, far) < (e->returns ? far_part : last_far_part) * e->extent)
        far = e->farthest;
    size_t settled = e->first + 1;
    for (size_t k = settled + 1; k <= far; k++)
        if (belongs(s, e, distance(s->stops[k].place, s->stops[settled].place),
                    s->stops[settled].arrives, s->stops[k].arrives) ||
            away(s, e, settled) < 0.75 * away(s, e, far))
            settled = k;
    return settled;
}

/* The stop from which the hand sets out for home, after any shifts at the far place. */
static size_t find_return(const survey *s, const excursion *e, size_t far) {
    size_t start = e->last - 1;
    for (size_t k = start; k-- > far;)
        if (belongs(s, e, away(s, e, k) - away(s, e, start), s->stops[k].leaves,
                    s->stops[start].leaves))
            start = k;
    return start;
}

static range travel(const survey *s, size_t from, size_t to) {
    return (range){s->stops[from].leaves, s->stops[to].arrives - s->stops[from].leaves + 1};
}

static segment segment_of(const survey *s, const excursion *e) {
    const size_t far = find_far_place(s, e);
    segment made = {.whole = travel(s, e->first, e->last), .reach = travel(s, e->first, far)};
    if (e->returns)
        made.back = travel(s, find_return(s, e, far), e->last);
    made.has_drink = s->task == REACH_TASK_DRINK && (e->returns || s->path->drifts) &&
                     reach_find_drink(s->path, s->stops + e->first, e->last - e->first + 1, &made);
    return made;
}

static bool list_segments(reach_context *context, survey s, segment_list *segments) {
    const double largest = count_from(&s, 0).largest;
    if (s.task == REACH_TASK_WHOLE) {
        const range all = {0, s.path->count};
        return !largest || LIST_PUSH(context, *segments, (segment){.whole = all, .reach = all});
    }
    const bool has_scale = s.path->sure_extent && s.task == REACH_TASK_REACH;
    const double fidget = fmin(least_part * largest, has_scale ? s.path->sure_extent : INFINITY);
    s.least_extent = fmax(s.least_extent, fidget);
    const size_t home = tell_rest_from_far(&s, find_resting_place(s, largest), largest);
    for (excursion e = {.last = home}; find_excursion(&s, e.last, &e);)
        if (!LIST_PUSH(context, *segments, segment_of(&s, &e)))
            return false;
    return true;
}

reach_status reach_find_segments(reach_context *context, const hand_path *path, reach_task task,
                                 segment_list *segments, reach_error *error) {
    stop_list stops;
    *segments = (segment_list){0};
    reach_status status = reach_find_stops(context, path, &stops, error);
    /* In a picture, the cup can be further from rest than the mouth, so drinking gets no allowance.
     */
    const survey s = {
        .path = path,
        .stops = stops.items,
        .count = stops.count,
        .least_extent = path->least_extent,
        .back_part = path->drifts && task == REACH_TASK_REACH ? drifted_part : back_part,
        .task = task,
    };
    if (status == REACH_OK && !list_segments(context, s, segments))
        status = OUT_OF_MEMORY(error);
    reach_free(context, stops.items);
    return status;
}
