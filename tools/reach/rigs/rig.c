/* What `track` and `triangulate` share: the cameras, their files, and the result. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "rig.h"

static const char *const axes[] = {"z", "y", "x", "-z", "-y", "-x", NULL};
static const double lying_deg = 60;

reach_status join_path(const char *folder, const char *name, file_path *path, reach_error *error) {
    const bool slashed = *folder && folder[strlen(folder) - 1] == '/';
    return snprintf(path->text, PATH_MAX, "%s%s%s", folder, slashed ? "" : "/", name) < PATH_MAX
               ? REACH_OK
               : DATA_ERROR(error, "%.200s: the path is too long", folder);
}

reach_status load_rig(const invocation *call, const char *path, rig *r, reach_error *error) {
    int up = REACH_UP_Z, units = 0;
    size_t offsets = REACH_MAX_CAMERAS;
    TRY(option_choice(call, "up", axes, &up, error));
    TRY(option_choice(call, "units", (const char *[]){"m", "cm", "mm", NULL}, &units, error));
    TRY(option_numbers(call, "offsets", r->starts_s, &offsets, error));
    TRY(reach_calibration_load(call->context, path, &r->calibration, error));
    if (same_file(option(call, "output"), path))
        return USAGE_ERROR(error, "%s: the output would replace an input", path);
    if (offsets && offsets != r->calibration.count)
        return USAGE_ERROR(error, "--offsets needs a time for each of the %zu cameras",
                           r->calibration.count);
    r->path = path;
    r->up = (reach_up)up;
    r->aligned_by = offsets ? "offsets" : NULL;
    const double per_metre = (const double[]){1, 100, 1000}[units];
    for (size_t i = 0; i < r->calibration.count; i++) {
        reach_point *t = &r->calibration.cameras[i].translation_m;
        *t = (reach_point){t->x / per_metre, t->y / per_metre, t->z / per_metre};
    }
    return REACH_OK;
}

static bool ends_with(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) &&
           !strcasecmp(name + strlen(name) - strlen(ending), ending);
}

static file_path name_of(const char *path, const char *ending) {
    const char *end = strchr(path, '\0');
    while (end > path && end[-1] == '/')
        end--;
    const char *start = end;
    while (start > path && start[-1] != '/')
        start--;
    file_path name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)(end - start), start);
    if (ends_with(name.text, ending))
        name.text[strlen(name.text) - strlen(ending)] = '\0';
    return name;
}

/* -1 if the name does not end in one. */
static long last_number(const char *name) {
    const char *digits = strchr(name, '\0');
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return *digits ? strtol(digits, NULL, 10) : -1;
}

/* So "cam_1" finds Caliscope's "cameras.1". */
static size_t find_by_number(const reach_calibration *calibration, const char *name) {
    const long number = last_number(name);
    size_t i = 0;
    while (i < calibration->count &&
           (number < 0 || last_number(calibration->cameras[i].name) != number))
        i++;
    return i;
}

/* Whether every path has a camera of its own, or every camera a path. */
static bool match_paths(const reach_calibration *cameras, char *const *paths, size_t count,
                        const char *ending, __typeof__(reach_calibration_find) *find,
                        const char *matched[REACH_MAX_CAMERAS + 1]) {
    size_t found = 0;
    memset((void *)matched, 0, (REACH_MAX_CAMERAS + 1) * sizeof *matched);
    for (size_t i = 0; i < count; i++) {
        const size_t camera = find(cameras, name_of(paths[i], ending).text);
        found += camera < cameras->count && !matched[camera];
        matched[camera] = paths[i];
    }
    return found == count || found == cameras->count;
}

reach_status assign_inputs(rig *r, char *const *paths, size_t count, const char *ending,
                           const char *kind, reach_error *error) {
    const reach_calibration *cameras = &r->calibration;
    const char *matched[REACH_MAX_CAMERAS + 1];
    const bool named = match_paths(cameras, paths, count, ending, reach_calibration_find, matched);
    if (count < 2 || (!named && count > cameras->count)) {
        size_t missing = 0;
        while (missing + 1 < cameras->count && matched[missing])
            missing++;
        return DATA_ERROR(error, "%s: it has %zu cameras, but there are %zu %s, and none for '%s'",
                          r->path, cameras->count, count, kind, cameras->cameras[missing].name);
    }
    /* With a path for each camera, their order says as much as their numbers. */
    const bool numbered = !named && count < cameras->count &&
                          match_paths(cameras, paths, count, ending, find_by_number, matched);
    r->pairing = named                                 ? REACH_PAIRING_KNOWN
                 : numbered || count == cameras->count ? REACH_PAIRING_LIKELY
                                                       : REACH_PAIRING_UNKNOWN;
    for (size_t i = 0; i < cameras->count; i++) {
        const char *path = named || numbered ? matched[i] : i < count ? paths[i] : NULL;
        snprintf(r->inputs[i].text, PATH_MAX, "%s", path ? path : "");
    }
    return REACH_OK;
}

reach_status assign_folder(rig *r, const char *folder, const char *ending, const char *kind,
                           reach_error *error) {
    struct dirent **entries;
    const int listed = scandir(folder, &entries, NULL, versionsort);
    if (listed < 0)
        return SYSTEM_ERROR(error, "%s: %m", folder);
    char **names = calloc(listed + 1, sizeof *names);
    size_t count = 0;
    for (int i = 0; names && i < listed; i++)
        if (entries[i]->d_name[0] != '.' && ends_with(entries[i]->d_name, ending))
            names[count++] = entries[i]->d_name;
    reach_status status =
        names ? assign_inputs(r, names, count, ending, kind, error) : OUT_OF_MEMORY(error);
    for (size_t i = 0; status == REACH_OK && i < r->calibration.count; i++) {
        const file_path name = r->inputs[i];
        if (*name.text)
            status = join_path(folder, name.text, &r->inputs[i], error);
    }
    for (int i = 0; i < listed; i++)
        free(entries[i]);
    free(entries);
    free(names);
    return status;
}

reach_status advise_on_rig(reach_status status, reach_error *error) {
    return status == REACH_ERROR_UNSTATED ? advise(status, error, "--units says so") : status;
}

void adopt_cameras(rig *r, const reach_reconstruction *result) {
    size_t held[REACH_MAX_CAMERAS]; /* the input that each place now has */
    for (size_t i = 0; i < r->calibration.count; i++)
        held[i] = i;
    for (size_t i = 0; i < r->calibration.count; i++) {
        r->starts_s[i] = result->cameras[i].start_s;
        for (size_t j = 0; j < r->calibration.count; j++)
            if (held[j] != SIZE_MAX && held[j] == result->cameras[i].input) {
                const file_path wanted = r->inputs[j];
                r->inputs[j] = r->inputs[i];
                r->inputs[i] = wanted;
                held[j] = held[i];
                held[i] = SIZE_MAX;
            }
    }
    r->aligned_by = result->shifted ? "movement" : r->aligned_by;
}

reach_status check_upright(const invocation *call, const rig *r, const reach_reconstruction *result,
                           reach_error *error) {
    if (!(result->lean_deg > lying_deg))
        return REACH_OK;
    reach_error_set(error,
                    "%s: with %s up, the trunk comes out lying down%s, %.0f degrees from upright; "
                    "--up %s stands it up",
                    r->path, axes[r->up], result->lean_deg > 135 ? " or upside down" : "",
                    result->lean_deg, axes[result->likely_up]);
    const reach_error finding = *error;
    if (!option(call, "up"))
        return DATA_ERROR(error, "%s, and --up z leaves it so", finding.message);
    clear_progress();
    fprintf(stderr, "reach: %s\n", finding.message);
    return REACH_OK;
}

static void print_text(const json_t *report) {
    const json_t *camera;
    size_t i;
    printf("%.0f frames at %g Hz, %.0f of them without a whole arm\n"
           "Upper arm %.0f mm, forearm %.0f mm\n",
           number_at(report, "frames"), number_at(report, "rate_hz"),
           number_at(report, "lost_frames"), 1000 * number_at(report, "upper_arm_m"),
           1000 * number_at(report, "forearm_m"));
    json_array_foreach(json_object_get(report, "cameras"), i, camera) {
        printf("  %s", printable(text_at(camera, "name")).message);
        printf(" (%s): used in %.0f frames", printable(text_at(camera, "input")).message,
               number_at(camera, "frames_used"));
        if (!isnan(number_at(camera, "reprojection_px")))
            printf(", reprojection error %.1f px", number_at(camera, "reprojection_px"));
        if (number_at(camera, "swapped_frames") > 0)
            printf("; left and right swapped back in %.0f", number_at(camera, "swapped_frames"));
        if (text_at(report, "aligned_by"))
            printf("; started at %.3f s, by the %s", number_at(camera, "start_s"),
                   text_at(report, "aligned_by"));
        putchar('\n');
    }
}

static json_t *camera_json(const rig *r, const reach_reconstruction *result, size_t i) {
    const reach_camera_report *camera = &result->cameras[i];
    return json_pack(
        "{s:o, s:o, s:I, s:f, s:o, s:I}", "name", json_text(r->calibration.cameras[i].name),
        "input", json_text(r->inputs[i].text), "frames_used", (json_int_t)result->frames_used[i],
        "start_s", r->starts_s[i], "reprojection_px", json_finite(camera->reprojection_px),
        "swapped_frames", (json_int_t)camera->swapped_frames);
}

reach_status save_result(const invocation *call, const rig *r, const reach_reconstruction *result,
                         reach_error *error) {
    TRY(reach_trc_save_marked(&result->trc, MARK_TRACKED, option(call, "output"), error));
    json_t *cameras = json_array();
    for (size_t i = 0; i < r->calibration.count; i++)
        if (*r->inputs[i].text)
            json_array_append_new(cameras, camera_json(r, result, i));
    return print_report(call,
                        json_pack("{s:I, s:I, s:f, s:f, s:f, s:o, s:s?, s:o}", "frames",
                                  (json_int_t)result->trc.frame_count, "lost_frames",
                                  (json_int_t)result->lost_frames, "rate_hz", result->trc.rate_hz,
                                  "upper_arm_m", result->upper_arm_m, "forearm_m",
                                  result->forearm_m, "lean_deg", json_finite(result->lean_deg),
                                  "aligned_by", r->aligned_by, "cameras", cameras),
                        print_text, error);
}
