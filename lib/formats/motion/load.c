#include "formats/motion/trc.h"

double reach_units_per_metre(span name) {
    static const struct {
        const char *names[5];
        double per_metre;
    } units[] = {
        {.names = {"m", "meter", "metre", "meters", "metres"}, .per_metre = 1},
        {.names = {"cm", "centimeter", "centimetre", "centimeters", "centimetres"},
         .per_metre = 100},
        {.names = {"mm", "millimeter", "millimetre", "millimeters", "millimetres"},
         .per_metre = 1000},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (size_t k = 0; k < COUNT_OF(units[i].names); k++)
            if (reach_is_word(name, units[i].names[k]))
                return units[i].per_metre;
    return 0;
}

/* Such as 9999999 mm on every axis. */
static bool is_sentinel(reach_point p) {
    return p.x == p.y && p.y == p.z && fabs(p.x) > 999;
}

/* Zeros are a gap if the marker jumps to them: one that really is at the origin does not. */
static void clear_marker(const reach_trc *trc, size_t marker, bool backwards) {
    static const double jump_m = 0.1;
    bool far = false;
    for (size_t i = 0; i < trc->frame_count; i++) {
        reach_point *p = trc_point(trc, backwards ? trc->frame_count - 1 - i : i, marker);
        if ((far && dot(*p, *p) == 0) || is_sentinel(*p))
            *p = UNSEEN;
        else if (is_seen(*p))
            far = dot(*p, *p) > jump_m * jump_m;
    }
}

void reach_clear_placeholders(const reach_trc *trc) {
    for (size_t marker = 0; marker < trc->marker_count; marker++) {
        clear_marker(trc, marker, false);
        clear_marker(trc, marker, true);
    }
}

reach_status reach_read_motion(reach_context *context, mapping file, reach_trc *trc,
                               reach_error *error) {
    *trc = (reach_trc){0};
    const reach_status status = reach_is_c3d(file) ? reach_read_c3d(context, file, trc, error)
                                                   : reach_read_trc(context, file, trc, error);
    if (status != REACH_OK)
        reach_trc_free(context, trc);
    return status;
}

reach_status reach_trc_load(reach_context *context, const char *path, reach_trc *trc,
                            reach_error *error) {
    *trc = (reach_trc){0};
    mapping file;
    reach_status status = reach_file_map(path, &file, error);
    if (status == REACH_OK)
        status = reach_read_motion(context, file, trc, error);
    reach_file_unmap(file);
    return blame(status, path, error);
}
