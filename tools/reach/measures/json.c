#include <math.h>

#include "measures.h"

const reach_measure_info *measure_of(int source, size_t measure) {
    const reach_measure_info *info = reach_measure_describe(measure);
    return info && info->sources & source ? info : NULL;
}

/* A count is an integer, unless it is the median of two. */
static json_t *value_json(const reach_measure_info *info, double value) {
    return !info->decimals && value == floor(value) ? json_integer((json_int_t)value)
                                                    : json_finite(value);
}

static json_t *phases_json(const reach_repetition *r, int source) {
    const char *speed_key =
        reach_measure_describe(source == REACH_FROM_FLOW ? REACH_PEAK_SPEED_HEIGHTS_S
                                                         : REACH_PEAK_SPEED_M_S)
            ->key;
    json_t *phases = json_array();
    for (const reach_phase *p = r->phases; p < r->phases + r->phase_count; p++)
        json_array_append_new(
            phases,
            json_pack("{s:s, s:f, s:f, s:o, s:o}", "name", p->name, "start_s", p->start_s, "end_s",
                      p->end_s, speed_key, json_finite(r->withheld ? NAN : p->peak_speed),
                      "time_to_peak_s", json_finite(r->withheld ? NAN : p->time_to_peak_s)));
    return phases;
}

static json_t *repetition_json(const reach_repetition *r, int source) {
    json_t *made = json_pack("{s:f, s:f, s:s?}", "start_s", r->start_s, "end_s", r->end_s,
                             "withheld", r->withheld);
    int failed = 0;
    const reach_measure_info *info;
    for (size_t i = 0; i < REACH_MEASURES; i++)
        if ((info = measure_of(source, i)))
            failed |= json_object_set_new(made, info->key, value_json(info, r->measures[i]));
    if (failed | json_object_set_new(made, "phases", phases_json(r, source))) {
        json_decref(made);
        return NULL;
    }
    return made;
}

static json_t *spread_json(const reach_measure_info *info, reach_summary s) {
    return isnan(s.median)
               ? json_null()
               : json_pack("{s:o, s:o}", "lower_quartile", value_json(info, s.lower_quartile),
                           "upper_quartile", value_json(info, s.upper_quartile));
}

bool add_measures(json_t *measures, const reach_repetitions *all, int source) {
    json_t *spread = json_object(), *repetitions = json_array(), *peaks_s = json_array();
    int failed = 0;
    const reach_measure_info *info;
    for (size_t i = 0; i < REACH_MEASURES; i++) {
        if (!(info = measure_of(source, i)))
            continue;
        const reach_summary s = all->measured ? all->summary[i] : (reach_summary){.median = NAN};
        failed |= json_object_set_new(measures, info->key, value_json(info, s.median));
        failed |= json_object_set_new(spread, info->key, spread_json(info, s));
    }
    for (size_t i = 0; i < all->count; i++)
        failed |= json_array_append_new(repetitions, repetition_json(&all->items[i], source));
    for (size_t i = 0; i < all->peak_count; i++)
        failed |= json_array_append_new(peaks_s, json_real(all->peak_times_s[i]));
    failed |= json_object_update_new(
        measures,
        json_pack("{s:o?, s:O?, s:O?, s:O?}", "measured_repetitions",
                  all->count ? json_integer((json_int_t)all->measured) : NULL, "spread",
                  all->measured ? spread : NULL, "repetitions", all->count ? repetitions : NULL,
                  "peak_times_s", all->measured ? peaks_s : NULL));
    json_decref(spread);
    json_decref(repetitions);
    json_decref(peaks_s);
    return !failed;
}

const json_t *measures_in(const json_t *report) {
    const json_t *motion = json_object_get(report, "motion");
    return motion ? motion : report;
}
