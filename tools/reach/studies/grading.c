/* Statistics of scores against labels. */
#include <math.h>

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
double effective_count(json_t *patients, double share, double count) {
    const double clusters = (double)json_object_size(patients);
    double squares = 0;
    const char *name;
    const json_t *tally;
    json_object_foreach(patients, name, tally) {
        const double right = json_number_value(json_array_get(tally, 0));
        squares += pow(right - share * json_number_value(json_array_get(tally, 1)), 2);
    }
    if (share == 0 || share == 1 || clusters < 2) /* nothing shows how alike the videos are */
        return clusters;
    const double variance = squares / (count * count) * clusters / (clusters - 1);
    return fmin(share * (1 - share) / variance, count);
}
