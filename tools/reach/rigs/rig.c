/* What `track` and `triangulate` share: the cameras, their files, and the result. */
#include <dirent.h>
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
               : USAGE_ERROR(error, "%.200s: the path is too long", folder);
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

static size_t camera_named(const reach_calibration *cameras, const char *path, const char *ending) {
    file_path name;
    snprintf(name.text, sizeof name.text, "%s", path);
    for (char *end = strchr(name.text, '\0'); end > name.text && end[-1] == '/';)
        *--end = '\0';
    if (ends_with(name.text, ending))
        name.text[strlen(name.text) - strlen(ending)] = '\0';
    const char *slash = strrchr(name.text, '/');
    return reach_calibration_find(cameras, slash ? slash + 1 : name.text);
}

reach_status assign_inputs(rig *r, char *const *paths, size_t count, const char *ending,
                           const char *kind, reach_error *error) {
    const reach_calibration *cameras = &r->calibration;
    const char *named[REACH_MAX_CAMERAS + 1] = {0};
    size_t missing = 0, found = 0;
    for (size_t i = 0; i < count; i++)
        named[camera_named(cameras, paths[i], ending)] = paths[i];
    for (size_t i = cameras->count; i--;) {
        found += named[i] != NULL;
        missing = named[i] ? missing : i;
    }
    if (found < cameras->count && count != cameras->count)
        return USAGE_ERROR(error, "%s: it has %zu cameras, but there are %zu %s, and none for '%s'",
                           r->path, cameras->count, count, kind, cameras->cameras[missing].name);
    for (size_t i = 0; i < cameras->count; i++)
        snprintf(r->inputs[i].text, PATH_MAX, "%s", found == cameras->count ? named[i] : paths[i]);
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
        status = join_path(folder, name.text, &r->inputs[i], error);
    }
    for (int i = 0; i < listed; i++)
        free(entries[i]);
    free(entries);
    free(names);
    return status;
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
        return USAGE_ERROR(error, "%s, and --up z leaves it so", finding.message);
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
        printf("  %s: used in %.0f frames", printable(text_at(camera, "name")).message,
               number_at(camera, "frames_used"));
        if (text_at(report, "aligned_by"))
            printf("; started at %.3f s, by the %s", number_at(camera, "start_s"),
                   text_at(report, "aligned_by"));
        putchar('\n');
    }
}

reach_status save_result(const invocation *call, const rig *r, const reach_reconstruction *result,
                         reach_error *error) {
    TRY(reach_trc_save_marked(&result->trc, MARK_TRACKED, option(call, "output"), error));
    json_t *cameras = json_array();
    for (size_t i = 0; i < r->calibration.count; i++)
        json_array_append_new(cameras, json_pack("{s:o, s:o, s:I, s:f}", "name",
                                                 json_text(r->calibration.cameras[i].name), "input",
                                                 json_text(r->inputs[i].text), "frames_used",
                                                 (json_int_t)result->frames_used[i], "start_s",
                                                 r->starts_s[i]));
    return print_report(call,
                        json_pack("{s:I, s:I, s:f, s:f, s:f, s:o, s:s?, s:o}", "frames",
                                  (json_int_t)result->trc.frame_count, "lost_frames",
                                  (json_int_t)result->lost_frames, "rate_hz", result->trc.rate_hz,
                                  "upper_arm_m", result->upper_arm_m, "forearm_m",
                                  result->forearm_m, "lean_deg", json_finite(result->lean_deg),
                                  "aligned_by", r->aligned_by, "cameras", cameras),
                        print_text, error);
}
