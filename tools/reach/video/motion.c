/* A video's motion as JSON. */
#include "assess.h"

static json_t *speed_json(const reach_motion *m) {
    json_t *speeds = json_array();
    for (size_t i = 0; i < m->count; i++)
        json_array_append_new(speeds, json_real(m->speed[i]));
    return json_pack("{s:f, s:f, s:o}", "first_s", m->first_s, "rate_hz", m->rate_hz, "heights_s",
                     speeds);
}

json_t *motion_json(const reach_motion *m) {
    const char *const statuses[][2] = {
        [REACH_MOTION_FOUND] = {"found", NULL},
        [REACH_MOTION_STILL] = {"still", "Nothing moves in this video."},
        [REACH_MOTION_UNCLEAR] = {"unclear",
                                  "No moving limb can be told from the camera's own motion."},
        [REACH_MOTION_UNMEASURED] = {"unmeasured", m->repetitions.withheld},
    };
    const bool found = m->status == REACH_MOTION_FOUND;
    json_t *made =
        json_pack("{s:s, s:s?, s:o?, s:o?}", "status", statuses[m->status][0], "reason",
                  statuses[m->status][1], "start_s", found ? json_real(m->start_s) : NULL, "end_s",
                  found ? json_real(m->end_s) : NULL);
    if (add_measures(made, &m->repetitions, REACH_FROM_FLOW) &&
        !json_object_set_new(made, "speed", m->count ? speed_json(m) : json_null()))
        return made;
    json_decref(made);
    return NULL;
}
