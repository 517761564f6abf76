/* How far a tensor is from its reference. */
#ifndef REACH_CLI_COMPARISON_H
#define REACH_CLI_COMPARISON_H

#include "../cli.h"

/* Start from zeros. The sums leave out values that are not finite on either side. */
typedef struct comparison {
    size_t count;
    double error_squares, our_squares, reference_squares, products;
    double largest_error;
    size_t largest_at;
    size_t our_nans, reference_nans; /* infinities count too */
} comparison;

/* Adds the next values of both tensors. */
void compare(comparison *c, const float *ours, const float *reference, size_t count);

/* |ours - reference| / |reference|. It is infinite if only the reference is all zeros. */
double relative_error(const comparison *c);

/* Figures that are not finite are null. */
json_t *comparison_json(const comparison *c, reach_shape shape);

#endif
