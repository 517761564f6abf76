#include "kinematics/repetitions.h"

#include "reach/motion.h"

#define CUT_OFF                                                                                  \
    "The recording cuts the movement off. Start it while the hand is at rest, and stop it only " \
    "once the hand has come to rest."
#define NO_DRINK                                                                               \
    "The movement lacks the five phases of drinking: to the cup, to the mouth, and both ways " \
    "back."

static const double least_rest_s = 0.5; /* from which the noise can be judged */

typedef struct measuring {
    reach_context *context;
    recording r;
    reach_task task;
    reach_repetitions *found;
    size_t *peaks; /* scratch */
    LIST(double) peak_times_s;
} measuring;

static size_t last_of(range r) {
    return r.first + r.count - 1;
}

/* From `first` up to and including `last`, both moved inside `within`. */
static range part_of(range within, size_t first, size_t last) {
    first = min_size(max_size(first, within.first), last_of(within));
    return (range){first, min_size(max_size(last, first), last_of(within)) - first + 1};
}

/* Phases follow each other with no gap, so each needs only its end, in samples. */
static void add_phase(const recording *r, reach_repetition *rep, const char *name, double end) {
    const speed_curve *curve = &r->detailed;
    const double start_s = rep->end_s, start = (start_s - curve->first_s) * curve->rate_hz;
    if (time_at(curve, end) <= start_s)
        return;
    const size_t top = reach_top_of(
        curve->speed, part_of((range){0, curve->count}, (size_t)ceil(start - 1e-6), (size_t)end));
    rep->end_s = time_at(curve, end);
    rep->phases[rep->phase_count++] = (reach_phase){
        .name = name,
        .start_s = start_s,
        .end_s = rep->end_s,
        .peak_speed = curve->speed[top],
        .time_to_peak_s = fmax(time_at(curve, (double)top) - start_s, 0),
    };
}

static void add_phases(const measuring *m, const segment *s, const extent *timed,
                       reach_repetition *rep) {
    static const char *const drink[] = {"reach", "forward_transport", "drink", "back_transport"};
    const recording *r = &m->r;
    if (m->task == REACH_TASK_REACH) {
        add_phase(r, rep, "reach", timed->end);
        if (s->back.count) {
            const extent back = reach_find_extent(&r->timed, s->back);
            add_phase(r, rep, "hold", back.start);
            add_phase(r, rep, "return", back.end);
        }
    } else if (s->has_drink) {
        for (size_t i = 0; i < COUNT_OF(drink); i++)
            add_phase(r, rep, drink[i], (double)s->drink_starts[i]);
        add_phase(r, rep, "return", timed->end);
    }
    rep->end_s = fmax(rep->end_s, time_at(&r->timed, timed->end));
}

static measured_spans spans_of(const measuring *m, const segment *s) {
    const range core = m->task == REACH_TASK_REACH ? s->reach : s->whole;
    measured_spans spans = {.core = core,
                            .timed = reach_find_extent(&m->r.timed, core),
                            .detailed = reach_find_extent(&m->r.detailed, core)};
    const range all = spans.reach = spans.moving[0] = spans.detailed.samples;
    if (s->has_drink) {
        spans.reach = part_of(all, 0, s->drink_starts[0]);
        spans.moving[0] = part_of(all, 0, s->drink_starts[1]);
        spans.moving[1] = part_of(all, s->drink_starts[2], SIZE_MAX);
    }
    return spans;
}

/* Noise above the threshold hides the slow start, which the smoother curve still shows, and it
 * moves a broad peak's highest sample, but hardly its middle. */
static double time_to_peak_s(const speed_curve *curve, const measured_spans *spans) {
    const extent *e = &spans->detailed;
    const double top = curve->speed[e->top];
    if (e->noise <= curve->threshold * top)
        return ((double)e->top - e->start) / curve->rate_hz;
    size_t first = e->top, last = e->top;
    while (first > e->samples.first && curve->speed[first - 1] > top - 3 * e->noise)
        first--;
    while (last < last_of(e->samples) && curve->speed[last + 1] > top - 3 * e->noise)
        last++;
    return ((double)(first + last) / 2 - fmin(e->start, spans->timed.start)) / curve->rate_hz;
}

static reach_status add_speed_measures(measuring *m, const measured_spans *spans,
                                       reach_repetition *rep, reach_error *error) {
    const speed_curve *timed = &m->r.timed, *detailed = &m->r.detailed;
    rep->first_peak = m->peak_times_s.count;
    rep->peak_count = reach_speed_peaks(timed, &spans->timed, m->peaks);
    for (size_t i = 0; i < rep->peak_count; i++)
        if (!LIST_PUSH(m->context, m->peak_times_s, time_at(timed, (double)m->peaks[i])))
            return OUT_OF_MEMORY(error);
    double *measures = rep->measures;
    measures[REACH_DURATION_S] = (spans->timed.end - spans->timed.start) / timed->rate_hz;
    measures[REACH_SPEED_PEAKS] = (double)rep->peak_count;
    measures[m->r.top_speed] = detailed->speed[spans->detailed.top];
    measures[REACH_TIME_TO_PEAK_S] = time_to_peak_s(detailed, spans);
    return reach_sparc(m->context, detailed->speed + spans->reach.first, spans->reach.count,
                       detailed->rate_hz, &measures[REACH_SPARC], error);
}

static void clear_measures(reach_repetition *rep) {
    for (size_t i = 0; i < REACH_MEASURES; i++)
        rep->measures[i] = NAN;
}

static reach_status add_repetition(measuring *m, const segment *s, reach_error *error) {
    reach_repetition *rep = &m->found->items[m->found->count++];
    const measured_spans spans = spans_of(m, s);
    const double start_s = time_at(&m->r.timed, spans.timed.start);
    *rep = (reach_repetition){.start_s = start_s, .end_s = start_s};
    if (m->found->count > 1 && rep[-1].end_s > start_s) { /* the two meet in one valley */
        rep[-1].end_s = start_s;
        if (rep[-1].phase_count)
            rep[-1].phases[rep[-1].phase_count - 1].end_s = start_s;
    }
    add_phases(m, s, &spans.timed, rep);
    clear_measures(rep);
    if (m->task != REACH_TASK_WHOLE && spans.detailed.cut_off)
        rep->withheld = CUT_OFF;
    else if (m->task == REACH_TASK_DRINK && rep->phase_count < REACH_MAX_PHASES)
        rep->withheld = NO_DRINK;
    m->r.complete(&m->r, &spans, rep);
    if (rep->withheld) {
        clear_measures(rep);
        return REACH_OK;
    }
    m->found->measured++;
    return add_speed_measures(m, &spans, rep, error);
}

/* A tracker's noise can be as smooth as a movement, and then shows only between the repetitions. */
static void add_noise_at_rest(speed_curve *curve, const segment_list *segments, double *work) {
    size_t count = 0;
    for (size_t i = 0, next = 0; i < curve->count; i++)
        if (next < segments->count && i == segments->items[next].whole.first)
            i = last_of(segments->items[next++].whole) - 1;
        else
            work[count++] = curve->speed[i];
    /* The quieter part, since the slow ends of the repetitions lie here too. */
    if ((double)count > least_rest_s * curve->rate_hz)
        curve->noise = fmax(curve->noise, reach_quantile(work, count, 0.25));
}

static void summarise(reach_repetitions *found, double *work) {
    for (size_t i = 0; i < REACH_MEASURES; i++) {
        for (size_t k = 0; k < found->count; k++)
            work[k] = found->items[k].measures[i];
        found->summary[i] = (reach_summary){
            .median = reach_quantile(work, found->count, 0.5),
            .lower_quartile = reach_quantile(work, found->count, 0.25),
            .upper_quartile = reach_quantile(work, found->count, 0.75),
        };
    }
    found->withheld = found->count && !found->measured ? found->items[0].withheld : NULL;
}

static reach_status measure_segments(measuring *m, const segment_list *segments, double *work,
                                     reach_error *error) {
    m->found->items = reach_allocate(m->context, segments->count, sizeof *m->found->items);
    if (!m->found->items || !m->peaks || !work)
        return OUT_OF_MEMORY(error);
    add_noise_at_rest(&m->r.timed, segments, work);
    add_noise_at_rest(&m->r.detailed, segments, work);
    for (size_t i = 0; i < segments->count; i++)
        TRY(add_repetition(m, &segments->items[i], error));
    summarise(m->found, work);
    return REACH_OK;
}

reach_status reach_measure_repetitions(reach_context *context, const recording *r, reach_task task,
                                       reach_repetitions *repetitions, reach_error *error) {
    const size_t count = r->path.count;
    *repetitions = (reach_repetitions){0};
    measuring m = {context, *r, task, repetitions,
                   .peaks = reach_allocate(context, count / 2 + 1, sizeof *m.peaks)};
    double *work = reach_allocate(context, count, sizeof *work);
    segment_list segments;
    reach_status status = reach_find_segments(context, &r->path, task, &segments, error);
    if (status == REACH_OK)
        status = measure_segments(&m, &segments, work, error);
    repetitions->peak_times_s = m.peak_times_s.items;
    repetitions->peak_count = m.peak_times_s.count;
    if (status != REACH_OK)
        reach_repetitions_free(context, repetitions);
    reach_free(context, segments.items);
    reach_free(context, work);
    reach_free(context, m.peaks);
    return status;
}

void reach_repetitions_free(reach_context *context, reach_repetitions *repetitions) {
    reach_free(context, repetitions->items);
    reach_free(context, repetitions->peak_times_s);
    *repetitions = (reach_repetitions){0};
}

reach_status reach_check_selection(reach_selection selection, reach_error *error) {
    if ((unsigned)selection.task > REACH_TASK_WHOLE)
        return FAIL(error, REACH_ERROR_ARGUMENT, "there is no task %d", selection.task);
    if (isnan(selection.from_s + selection.to_s) ||
        (selection.to_s != 0 && selection.to_s <= selection.from_s))
        return FAIL(error, REACH_ERROR_ARGUMENT, "a span must end after it starts");
    return REACH_OK;
}
