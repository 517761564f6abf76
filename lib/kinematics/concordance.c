#include "kinematics/concordance.h"

reach_concordance reach_concordance_of_tally(paired_tally t) {
    const double n = t.difference.count, bias = n > 0 ? t.difference.mean : NAN;
    reach_concordance c = {
        .count = (size_t)n, .bias = bias, .lower = NAN, .upper = NAN, .icc = NAN};
    if (n < 2)
        return c;
    const double variance = t.difference.squares / (n - 1);
    c.lower = bias - 1.96 * sqrt(variance);
    c.upper = bias + 1.96 * sqrt(variance);

    /* The mean squares of a two-way ANOVA with two raters (Shrout and Fleiss, 1979). */
    const double targets = t.sum.squares / (n - 1) / 2, raters = n * bias * bias / 2,
                 residual = variance / 2;
    const double total = targets + residual + 2 * (raters - residual) / n;
    if (total > 1e-18 * t.sum.mean * t.sum.mean) /* more than rounding */
        c.icc = (targets - residual) / total;
    return c;
}

reach_concordance reach_concordance_of(const double *measured, const double *reference,
                                       size_t count) {
    paired_tally t = {0};
    for (size_t i = 0; i < count; i++)
        paired_tally_add(&t, measured[i], reference[i]);
    return reach_concordance_of_tally(t);
}
