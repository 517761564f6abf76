/* A table for each camera, as Pose2Sim and Anipose write them. Tables with no lens,
 * such as Caliscope's for pairs of cameras, are passed over. */
#include "formats/rig/calibration.h"

#include <string.h>

#include "base/point.h"
#include "formats/rig/toml.h"

enum { MATRIX, DISTORTIONS, ROTATION, TRANSLATION, SIZE, NAME, FISHEYE, KEYS };

static const struct {
    const char *name, *form;
    uint32_t counts; /* a bit for each number of values allowed */
} keys[KEYS] = {
    {"matrix", "three rows of three numbers", 1 << 9},
    {"distortions", "4, 5, 8, 12 or 14 numbers", 1 << 4 | 1 << 5 | 1 << 8 | 1 << 12 | 1 << 14},
    {"rotation", "a Rodrigues vector or a 3x3 matrix", 1 << 3 | 1 << 9},
    {"translation", "three numbers", 1 << 3},
    {"size", "a width and a height", 1 << 2},
    {"name"},
    {"fisheye"},
};

typedef struct camera_table {
    size_t number;
    span name;
    const toml_entry *entries[KEYS];
} camera_table;

static size_t key_of(const toml_entry *entry) {
    size_t key = 0;
    while (key < KEYS && !reach_is_word(entry->key, keys[key].name))
        key++;
    return key;
}

static reach_status malformed(const toml_entry *entry, const char *form, reach_error *error) {
    return FAIL(error, REACH_ERROR_DATA, "line %zu: '%.*s' must be %s", entry->line,
                SHOWN(entry->key), form);
}

static reach_point point_of(const double *values) {
    return (reach_point){values[0], values[1], values[2]};
}

static void set_rotation(const double *values, size_t count, reach_point rows[3]) {
    const double angle = norm(point_of(values));
    const reach_point axis = angle > 0 ? unit(point_of(values)) : (reach_point){1, 0, 0};
    for (size_t i = 0; i < 3; i++) { /* a row is a unit vector, turned backwards */
        const reach_point e = {i == 0, i == 1, i == 2};
        rows[i] = count == 9 ? point_of(values + 3 * i)
                             : plus(between(times(dot(axis, e), axis), e, cos(angle)),
                                    times(sin(angle), cross(e, axis)));
    }
}

static reach_status read_lens(const camera_table *table, const double *numbers,
                              reach_camera *camera, reach_error *error) {
    const toml_entry *fisheye = table->entries[FISHEYE], *lens = table->entries[DISTORTIONS];
    const double *k = numbers + table->entries[MATRIX]->numbers.first;
    if (!(k[0] > 0 && k[4] > 0) || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
        return malformed(table->entries[MATRIX], "[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]", error);
    if (fabs(k[1]) > 0.005 * k[0]) /* OpenCV's model has none, and this much moves a few pixels */
        return malformed(table->entries[MATRIX], "free of skew", error);
    camera->focal = (reach_pixel){k[0], k[4]};
    camera->centre = (reach_pixel){k[2], k[5]};
    camera->fisheye = fisheye && reach_is_word(fisheye->text, "true");
    if (fisheye && !camera->fisheye && !reach_is_word(fisheye->text, "false"))
        return malformed(fisheye, "true or false", error);
    for (size_t i = 0; i < lens->numbers.count; i++) {
        const double value = numbers[lens->numbers.first + i];
        if (i < (camera->fisheye ? 4 : COUNT_OF(camera->distortion)))
            camera->distortion[i] = value;
        else if (value != 0)
            return malformed(lens, camera->fisheye ? "4 numbers for a fisheye" : "free of tilt",
                             error);
    }
    return REACH_OK;
}

static reach_status read_camera(const camera_table *table, const double *numbers,
                                reach_camera *camera, reach_error *error) {
    const toml_entry *const *entries = table->entries;
    for (size_t key = 0; key < NAME; key++) {
        if (!entries[key])
            return FAIL(error, REACH_ERROR_DATA, "[%.*s] has no '%s'", SHOWN(table->name),
                        keys[key].name);
        if (entries[key]->text.at ||
            !(keys[key].counts >> min_size(entries[key]->numbers.count, 31) & 1))
            return malformed(entries[key], keys[key].form, error);
    }
    const span name =
        entries[NAME] && span_length(entries[NAME]->text) ? entries[NAME]->text : table->name;
    snprintf(camera->name, sizeof camera->name, "%.*s", (int)span_length(name), name.at);

    const double *size = numbers + entries[SIZE]->numbers.first;
    if (fmin(size[0], size[1]) < 1 || fmax(size[0], size[1]) > REACH_MAX_IMAGE_SIDE)
        return malformed(entries[SIZE], "from 1 to 16384 pixels a side", error);
    camera->width = (size_t)lround(size[0]);
    camera->height = (size_t)lround(size[1]);

    camera->translation_m = point_of(numbers + entries[TRANSLATION]->numbers.first);
    reach_point *rows = camera->rotation;
    set_rotation(numbers + entries[ROTATION]->numbers.first, entries[ROTATION]->numbers.count,
                 rows);
    for (size_t i = 0; i < 3; i++)
        if (!(distance(unit(cross(rows[i], rows[(i + 1) % 3])), rows[(i + 2) % 3]) < 1e-2))
            return malformed(entries[ROTATION], "a rotation", error);
    return read_lens(table, numbers, camera, error);
}

static reach_status find_tables(const toml *file, camera_table *tables, size_t *count,
                                reach_error *error) {
    for (int pass = 0; pass < 2; pass++) /* the first finds the tables, and the second fills them */
        for (size_t i = 0; i < file->entries.count; i++) {
            const toml_entry *entry = &file->entries.items[i];
            const size_t key = key_of(entry);
            size_t t = 0;
            while (t < *count && tables[t].number != entry->table)
                t++;
            if (!pass && t == *count && key <= DISTORTIONS &&
                !reach_is_word(entry->table_name, "metadata")) {
                if (t == REACH_MAX_CAMERAS)
                    return FAIL(error, REACH_ERROR_DATA, "it has more than %d cameras",
                                REACH_MAX_CAMERAS);
                tables[(*count)++] = (camera_table){entry->table, entry->table_name};
            } else if (pass && t < *count && key < KEYS) {
                if (tables[t].entries[key])
                    return malformed(entry, "given only once for a camera", error);
                tables[t].entries[key] = entry;
            }
        }
    return *count ? REACH_OK
                  : FAIL(error, REACH_ERROR_DATA, "not a calibration: no table has a 'matrix'");
}

reach_status reach_read_calibration(const reach_context *context, mapping file,
                                    reach_calibration *calibration, reach_error *error) {
    memset(calibration, 0, sizeof *calibration);
    toml contents;
    camera_table tables[REACH_MAX_CAMERAS] = {0};
    reach_status status = reach_toml_read(context, file, &contents, error);
    if (status == REACH_OK)
        status = find_tables(&contents, tables, &calibration->count, error);
    for (size_t i = 0; status == REACH_OK && i < calibration->count; i++)
        status = read_camera(&tables[i], contents.numbers.items, &calibration->cameras[i], error);
    reach_toml_free(context, &contents);
    return status;
}

reach_status reach_calibration_load(reach_context *context, const char *path,
                                    reach_calibration *calibration, reach_error *error) {
    mapping file;
    reach_status status = reach_file_map(path, &file, error);
    if (status == REACH_OK)
        status = reach_read_calibration(context, file, calibration, error);
    reach_file_unmap(file);
    return blame(status, path, error);
}

size_t reach_calibration_find(const reach_calibration *calibration, const char *name) {
    size_t i = 0;
    while (i < calibration->count && !reach_same_name(calibration->cameras[i].name, name))
        i++;
    return i;
}
