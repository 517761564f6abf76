/* The phases of the drinking task (Alt Murphy et al., 2011), from the hand alone.
 *
 * The hand goes from rest to the cup, to the mouth, to the cup and back to rest. So of all choices
 * of three stops, those are the ones that make the longest way, with the first and the third near
 * each other. This needs no marker on the cup or the face, and no axis that points up. */
#include "kinematics/segments.h"

enum { MAX_STOPS = 1000 }; /* the search takes their square */
/* Of the way from the cup to the mouth: the hand is still at the cup, or already at the mouth. */
static const double cup_part = 0.2, mouth_part = 0.75;
static const double least_lift = 0.35; /* of the way from rest to the mouth */
/* The hand may only slow down at the cup, but a real stop is likelier. These weigh a stop's speed,
 * and a second of its dwell as a part of the way to the mouth, against the length of the way. */
static const double speed_weight_s = 0.25, dwell_weight = 0.1;

typedef struct choice {
    size_t index;
    double merit;
} choice;

/* The stop between `rest` and `mouth` that is likeliest to be at the cup. */
static choice find_cup(const hand_path *path, const stop *stops, size_t rest, size_t mouth) {
    const double direct = distance(stops[rest].place, stops[mouth].place);
    choice best = {.merit = -INFINITY};
    for (size_t k = min_size(rest, mouth) + 1; k < max_size(rest, mouth); k++) {
        const double lift = distance(stops[k].place, stops[mouth].place);
        const double merit = distance(stops[rest].place, stops[k].place) + lift -
                             speed_weight_s * stops[k].speed +
                             dwell_weight * lift * fmin(dwell_s(path, &stops[k]), 1);
        if (lift > least_lift * direct && merit > best.merit)
            best = (choice){k, merit};
    }
    return best;
}

/* The last stop from `cup` on, before `limit`, at which the hand is still there: grasping belongs
 * to the reach, and letting go to the back transport. */
static size_t last_at_cup(const stop *stops, size_t cup, size_t limit, double near) {
    size_t last = cup;
    for (size_t k = cup + 1; k < limit; k++)
        last = distance(stops[k].place, stops[cup].place) < near ? k : last;
    return last;
}

bool reach_find_drink(const hand_path *path, const stop *stops, size_t count, segment *found) {
    size_t cup = 0, mouth = 0, back = 0;
    double best = -INFINITY;
    for (size_t m = 2; m + 2 < count && count <= MAX_STOPS; m++) {
        const choice before = find_cup(path, stops, 0, m),
                     after = find_cup(path, stops, count - 1, m);
        const double merit = before.merit + after.merit -
                             distance(stops[before.index].place, stops[after.index].place);
        if (merit > best) {
            best = merit;
            cup = before.index, mouth = m, back = after.index;
        }
    }
    if (!mouth)
        return false;

    const double lift = distance(stops[cup].place, stops[mouth].place);
    size_t first = mouth, last = mouth;
    while (first > cup + 1 &&
           distance(stops[first - 1].place, stops[cup].place) > mouth_part * lift)
        first--;
    while (last + 1 < back &&
           distance(stops[last + 1].place, stops[back].place) > mouth_part * lift)
        last++;
    const double near_rest = distance(stops[back].place, stops[count - 1].place) / 3;
    size_t *starts = found->drink_starts;
    starts[0] = stops[last_at_cup(stops, cup, first, cup_part * lift)].leaves;
    starts[1] = stops[first].arrives;
    starts[2] = max_size(stops[last].leaves, starts[1] + 1);
    starts[3] = stops[last_at_cup(stops, back, count - 1, fmin(cup_part * lift, near_rest))].leaves;
    return true;
}
