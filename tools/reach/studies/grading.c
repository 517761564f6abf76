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

json_t *wilson_interval(double share, double count) {
    const double z = 1.959963984540054, pull = z * z / count;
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
    if (units == videos || units < 2 || accuracy == 0 || accuracy == 1)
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
    *count = fmin(accuracy * (1 - accuracy) / variance, videos);
    return REACH_OK;
}
