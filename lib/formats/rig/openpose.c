#include "formats/rig/openpose.h"

#include <dirent.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/json.h"
#include "formats/text.h"
#include "reach/source.h"

enum { MAX_JSON_BYTES = 4 << 20 };

static reach_status add_file(const reach_context *context, const char *name, numbered_files *files,
                             reach_error *error) {
    const char *end = strrchr(name, '.');
    if (*name == '.' || !end || !reach_is_word((span){end, strchr(end, '\0')}, ".json"))
        return REACH_OK;
    while (end > name && !is_digit(end[-1]))
        end--;
    const char *digits = end;
    while (digits > name && is_digit(digits[-1]))
        digits--;
    double number;
    if (!reach_take_number(&(span){digits, end}, "", &number))
        return REACH_OK; /* some other JSON, such as settings */
    if (files->count == REACH_MAX_FRAMES || number > 1e9)
        return FAIL(error, REACH_ERROR_DATA, "%s is past the limits: %d frames, numbered to 10^9",
                    name, REACH_MAX_FRAMES);
    const numbered_file file = {(size_t)number, reach_copy_text(context, name, strlen(name))};
    if (file.name && LIST_PUSH(context, *files, file))
        return REACH_OK;
    reach_free(context, file.name);
    return OUT_OF_MEMORY(error);
}

static int by_number(const void *left, const void *right) {
    const numbered_file *a = left, *b = right;
    return a->number == b->number ? strcmp(a->name, b->name) : a->number < b->number ? -1 : 1;
}

reach_status reach_list_keypoints(const reach_context *context, const char *folder,
                                  numbered_files *files, reach_error *error) {
    DIR *directory = opendir(folder);
    if (!directory)
        return blame(reach_system_error(error), folder, error);
    reach_status status = REACH_OK;
    for (const struct dirent *entry; status == REACH_OK && (entry = readdir(directory));)
        status = add_file(context, entry->d_name, files, error);
    closedir(directory);
    TRY(blame(status, folder, error));
    if (!files->count)
        return FAIL(error, REACH_ERROR_DATA, "%s: it has no numbered JSON files", folder);
    qsort(files->items, files->count, sizeof *files->items, by_number);
    for (const numbered_file *f = files->items + 1; f < files->items + files->count; f++)
        if (f->number == f[-1].number)
            return FAIL(error, REACH_ERROR_DATA, "%s: %s and %s are both frame %zu", folder,
                        f[-1].name, f->name, f->number);
    return REACH_OK;
}

void reach_free_files(const reach_context *context, numbered_files *files) {
    for (size_t i = 0; i < files->count; i++)
        reach_free(context, files->items[i].name);
    reach_free(context, files->items);
}

static double total_confidence(const person *p) {
    double total = 0;
    for (size_t k = 0; k < MAX_KEYPOINTS; k++)
        total += p->keypoints[k].confidence;
    return total;
}

static reach_status read_person(const json_t *values, const skeleton *body, person *p,
                                reach_error *error) {
    *p = (person){0};
    if (!json_array_size(values))
        return REACH_OK;
    TRY(reach_check_keypoint_count(body, json_array_size(values), error));
    for (size_t k = 0; k < body->count; k++) {
        double v[3];
        for (size_t i = 0; i < 3; i++) {
            const json_t *value = json_array_get(values, 3 * k + i);
            if (!json_is_number(value) && !json_is_null(value) && !json_is_array(value))
                return FAIL(error, REACH_ERROR_DATA, "keypoint %zu is not three numbers", k);
            v[i] = json_is_number(value) ? json_number_value(value) : NAN;
        }
        if (fabs(v[0]) + fabs(v[1]) < 1e9 && v[2] > 0 && (v[0] != 0 || v[1] != 0))
            p->keypoints[k] =
                (keypoint){.x = (float)v[0], .y = (float)v[1], .confidence = (float)fmin(v[2], 1)};
    }
    return REACH_OK;
}

static reach_status collect(const json_t *list, const skeleton *body, person *people, size_t *count,
                            reach_error *error) {
    if (!json_is_array(list))
        return FAIL(error, REACH_ERROR_DATA, "not OpenPose's JSON: it has no list of 'people'");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i),
                     *values = json_object_get(entry, "pose_keypoints_2d");
        person p;
        TRY(read_person(values ? values : json_object_get(entry, "pose_keypoints"), body, &p,
                        error));
        size_t weakest = 0;
        for (size_t k = 1; k < *count; k++)
            if (total_confidence(&people[k]) < total_confidence(&people[weakest]))
                weakest = k;
        if (*count < MAX_PEOPLE && total_confidence(&p) > 0)
            people[(*count)++] = p;
        else if (*count == MAX_PEOPLE && total_confidence(&p) > total_confidence(&people[weakest]))
            people[weakest] = p;
    }
    return REACH_OK;
}

static reach_status parse(const reach_context *context, mapping file, json_t **root,
                          reach_error *error) {
    span text;
    if (file.size > MAX_JSON_BYTES)
        return FAIL(error, REACH_ERROR_DATA, "it is over the limit of 4 MB");
    TRY(reach_text_of(file, &text, error));
    char *copy = reach_copy_text(context, text.at, span_length(text));
    if (!copy)
        return OUT_OF_MEMORY(error);
    /* Pose2Sim writes NaN, which is not JSON. An empty list is, and takes no more room. */
    for (char *at = copy; (at = strstr(at, "NaN"));)
        at[0] = '[', at[1] = ' ', at[2] = ']';
    const reach_status status =
        reach_parse_json(copy, span_length(text), JSON_DECODE_INT_AS_REAL, "it", root, error);
    reach_free(context, copy);
    return status;
}

reach_status reach_read_people(const reach_context *context, const char *folder, const char *name,
                               const skeleton *body, person people[MAX_PEOPLE], size_t *count,
                               reach_error *error) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    mapping file;
    json_t *root = NULL;
    *count = 0;
    reach_status status = reach_file_map(path, &file, error);
    if (status == REACH_OK)
        status = parse(context, file, &root, error);
    if (status == REACH_OK)
        status = collect(json_object_get(root, "people"), body, people, count, error);
    json_decref(root);
    reach_file_unmap(file);
    return blame(status, path, error);
}
