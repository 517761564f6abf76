/* Statistics of scores against labels. */
#include <math.h>
#include <stdlib.h>

#include "eval.h"

size_t count_apart(const confusion *c, size_t least, size_t most) {
    size_t count = 0;
    for (size_t label = 0; label < c->classes; label++)
        for (size_t score = 0; score < c->classes; score++) {
            const size_t apart = label > score ? label - score : score - label;
            count += apart >= least && apart <= most ? c->counts[label][score] : 0;
        }
    return count;
}

double weighted_kappa(const confusion *c, double power) {
    double labels[REACH_MAX_SCORES] = {0}, scores[REACH_MAX_SCORES] = {0};
    for (size_t label = 0; label < c->classes; label++)
        for (size_t score = 0; score < c->classes; score++) {
            labels[label] += (double)c->counts[label][score];
            scores[score] += (double)c->counts[label][score];
        }
    double seen = 0, by_chance = 0;
    for (size_t label = 0; label < c->classes; label++)
        for (size_t score = 0; score < c->classes; score++) {
            const double weight = pow(fabs((double)label - (double)score), power);
            seen += weight * (double)c->counts[label][score];
            by_chance += weight * labels[label] * scores[score];
        }
    return by_chance > 0 ? 1 - seen * (double)count_apart(c, 0, SIZE_MAX) / by_chance : NAN;
}

static const double z = 1.959963984540054; /* the normal distribution's 97.5th percentile */

/* The same of Student's t, by its expansion in 1/df. That is within 1% from a df of 2 on. */
static double student_percentile(double df) {
    const double zz = z * z;
    const double terms[] = {
        (zz + 1) / 4,
        ((5 * zz + 16) * zz + 3) / 96,
        (((3 * zz + 19) * zz + 17) * zz - 15) / 384,
        ((((79 * zz + 776) * zz + 1482) * zz - 1920) * zz - 945) / 92160,
    };
    double sum = 0;
    for (size_t i = COUNT_OF(terms); i--;)
        sum = (sum + terms[i]) / df;
    return z * (1 + sum);
}

json_t *wilson_interval(double share, double count) {
    const double pull = z * z / count;
    const double middle = (share + pull / 2) / (1 + pull);
    const double half = sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull);
    return json_pack("[ff]", share > 0 ? middle - half : 0, share < 1 ? middle + half : 1);
}

/* The variance of a ratio over clusters, against the binomial's. */
reach_status effective_count(const pooled *all, double accuracy, double *count,
                             reach_error *error) {
    const double videos = (double)all->compared, units = (double)all->units;
    *count = units;
    /* In the last three cases, nothing shows how alike a unit's videos are. */
    if (units == videos || units < 3 || accuracy == 0 || accuracy == 1)
        return REACH_OK;
    double *residuals = calloc(all->units, sizeof *residuals), squares = 0;
    if (!residuals)
        return OUT_OF_MEMORY(error);
    for (const observation *o = all->pairs; o < all->pairs + all->compared; o++)
        residuals[o->unit] += (o->x == o->y) - accuracy;
    for (size_t unit = 0; unit < all->units; unit++)
        squares += residuals[unit] * residuals[unit];
    free(residuals);
    const double variance = squares / (videos * videos) * units / (units - 1);
    const double estimate = fmin(accuracy * (1 - accuracy) / variance, videos);
    /* Few units give that variance only roughly, so the count shrinks with their degrees of
     * freedom, though not past one for each unit. */
    const double shrink = student_percentile(videos - 1) / student_percentile(units - 1);
    *count = fmax(estimate * shrink * shrink, fmin(estimate, units));
    return REACH_OK;
}
