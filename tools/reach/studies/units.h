/* Statistics over independent units. A patient's trials resemble each other, so they count once. */
#ifndef REACH_CLI_UNITS_H
#define REACH_CLI_UNITS_H

#include "../cli.h"

/* Gives each new key the next number, from 0. `numbers` is an object that begins empty. */
reach_status number_unit(json_t *numbers, const char *key, size_t *unit, reach_error *error);

typedef struct observation {
    double x, y;
    size_t unit;
} observation;

typedef struct association {
    reach_correlation pearson, spearman; /* their counts are of units */
    size_t observations;                 /* that had both values */
} association;

/* Correlates the units' means of x and y, over their observations that have no NaN. With a
 * `unit_count` of 0, each observation is a unit. */
reach_status associate(const observation *observations, size_t count, size_t unit_count,
                       association *found, reach_error *error);

#endif
