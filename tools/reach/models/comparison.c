#include "comparison.h"

#include <math.h>

void compare(comparison *c, const float *ours, const float *reference, size_t count) {
    comparison sums = *c;
    for (size_t i = 0; i < count; i++) {
        const double x = ours[i], y = reference[i], error = fabs(x - y);
        if (!isfinite(error)) {
            sums.our_nans += !isfinite(x);
            sums.reference_nans += !isfinite(y);
            continue;
        }
        sums.error_squares += error * error;
        sums.our_squares += x * x;
        sums.reference_squares += y * y;
        sums.products += x * y;
        if (error > sums.largest_error) {
            sums.largest_error = error;
            sums.largest_at = sums.count + i;
        }
    }
    sums.count += count;
    *c = sums;
}

double relative_error(const comparison *c) {
    return c->error_squares == 0 ? 0 : sqrt(c->error_squares / c->reference_squares);
}

json_t *comparison_json(const comparison *c, reach_shape shape) {
    reach_shape where = shape;
    for (size_t axis = shape.rank, rest = c->largest_at; axis--; rest /= shape.dims[axis])
        where.dims[axis] = rest % shape.dims[axis];
    const double cosine = c->products / sqrt(c->our_squares * c->reference_squares);
    return json_pack("{s:o?, s:f, s:o, s:o?, s:I, s:I}", "error", json_real(relative_error(c)),
                     "max_abs_error", c->largest_error, "max_abs_error_at", json_shape(where),
                     "cosine", json_real(cosine), "nans", (json_int_t)c->our_nans, "reference_nans",
                     (json_int_t)c->reference_nans);
}
