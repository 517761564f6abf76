#include "units.h"

#include <math.h>
#include <stdlib.h>

reach_status number_unit(json_t *numbers, const char *key, size_t *unit, reach_error *error) {
    const json_t *known = json_object_get(numbers, key);
    *unit = known ? (size_t)json_integer_value(known) : json_object_size(numbers);
    return known || !json_object_set_new_nocheck(numbers, key, json_integer((json_int_t)*unit))
               ? REACH_OK
               : OUT_OF_MEMORY(error);
}

static int by_value(const void *a, const void *b) {
    const double x = **(double *const *)a, y = **(double *const *)b;
    return (x > y) - (x < y);
}

/* Puts each value's rank in its place. Ties share the mean of theirs. */
static void rank(double *values, size_t count, double **order) {
    for (size_t i = 0; i < count; i++)
        order[i] = &values[i];
    qsort(order, count, sizeof *order, by_value);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && *order[end] == *order[first];)
            end++;
        for (size_t i = first; i < end; i++)
            *order[i] = (double)(first + 1 + end) / 2;
    }
}

/* Student's t gives a p of 0 for ranks that agree, which 2 of all n! orders do by chance. */
static reach_correlation spearman(double *x, double *y, size_t count, double **order) {
    rank(x, count, order);
    rank(y, count, order);
    reach_correlation c = reach_pearson(x, y, count);
    const double least = 2 / tgamma((double)count + 1);
    c.p_value = c.p_value < least ? least : c.p_value;
    return c;
}

/* The extra precision keeps equal means equal, so that they tie. */
typedef struct sums {
    long double x, y;
    size_t count;
} sums;

reach_status associate(const observation *observations, size_t count, size_t unit_count,
                       association *found, reach_error *error) {
    const size_t room = unit_count ? unit_count : count + 1;
    sums *units = calloc(room, sizeof *units);
    double *x = calloc(room, 2 * sizeof *x), **order = calloc(room, sizeof *order);
    const reach_status status = units && x && order ? REACH_OK : OUT_OF_MEMORY(error);
    *found = (association){0};
    for (size_t i = 0; status == REACH_OK && i < count; i++) {
        const observation *o = &observations[i];
        if (isnan(o->x) || isnan(o->y))
            continue;
        sums *s = &units[unit_count ? o->unit : i];
        *s = (sums){.x = s->x + o->x, .y = s->y + o->y, .count = s->count + 1};
        found->observations++;
    }
    if (status == REACH_OK) {
        double *y = x + room;
        size_t used = 0;
        for (const sums *s = units; s < units + room; s++)
            if (s->count) {
                x[used] = (double)(s->x / s->count);
                y[used++] = (double)(s->y / s->count);
            }
        found->pearson = reach_pearson(x, y, used);
        found->spearman = spearman(x, y, used, order);
    }
    free(units);
    free(x);
    free(order);
    return status;
}
