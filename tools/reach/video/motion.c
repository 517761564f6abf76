/* The motion measures, as `assess` shows them. */
#include <stdio.h>

#include "assess.h"

json_t *motion_json(const reach_motion *m) {
    static const char *const statuses[][2] = {
        {"found", NULL},
        {"still", "Nothing moves in this video."},
        {"unclear", "No moving limb can be told from the camera's own motion."},
    };
    json_t *speeds = json_array(), *peaks = json_array();
    for (size_t i = 0; i < m->count; i++)
        json_array_append_new(speeds, json_real(m->speed[i]));
    for (size_t i = 0; i < m->speed_peaks; i++)
        json_array_append_new(peaks, json_real(m->first_s + (double)m->peaks[i] / m->rate_hz));
    json_t *figures =
        json_pack("{s:f, s:f, s:f, s:I, s:f, s:f, s:f, s:o, s:{s:f, s:f, s:o}}", "start_s",
                  m->start_s, "end_s", m->end_s, "duration_s", m->duration_s, "speed_peaks",
                  (json_int_t)m->speed_peaks, "time_to_peak_s", m->time_to_peak_s,
                  "peak_speed_heights_s", m->peak_speed, "sparc", m->sparc, "peak_times_s", peaks,
                  "speed", "first_s", m->first_s, "rate_hz", m->rate_hz, "heights_s", speeds);
    for (void *at = json_object_iter(figures); at && m->status != REACH_MOTION_FOUND;
         at = json_object_iter_next(figures, at))
        json_object_iter_set_new(figures, at, json_null());
    json_t *made = json_pack("{s:s, s:s?}", "status", statuses[m->status][0], "reason",
                             statuses[m->status][1]);
    json_object_update_new(made, figures);
    return made;
}

void write_measures(FILE *stream, const json_t *motion, const char *before, const char *between,
                    const char *after) {
    fprintf(stream, "%sDuration%s%.2f s, from %.2f to %.2f%s", before, between,
            number_at(motion, "duration_s"), number_at(motion, "start_s"),
            number_at(motion, "end_s"), after);
    fprintf(stream, "%sSpeed peaks%s%.0f%s", before, between, number_at(motion, "speed_peaks"),
            after);
    fprintf(stream, "%sTop speed%s%.2f frame heights a second%s", before, between,
            number_at(motion, "peak_speed_heights_s"), after);
    fprintf(stream, "%sTime to top speed%s%.2f s%s", before, between,
            number_at(motion, "time_to_peak_s"), after);
    fprintf(stream, "%sSmoothness (SPARC)%s%.2f; nearer to 0 is smoother%s", before, between,
            number_at(motion, "sparc"), after);
}
