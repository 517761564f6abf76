#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

reach_status print_report(const invocation *call, json_t *report,
                          void (*print_text)(const json_t *report), reach_error *error) {
    if (!report)
        return OUT_OF_MEMORY(error);
    clear_progress();
    if (option(call, "json")) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
        putchar('\n');
    } else {
        print_text(report);
    }
    json_decref(report);
    return REACH_OK;
}

json_t *json_floats(const float *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(values[i]));
    return array;
}

json_t *json_finite(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text) {
    json_t *made = json_string(text);
    char *plain = made ? NULL : strdup(text);
    for (char *c = plain; c && *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    made = made ? made : json_string(plain);
    free(plain);
    return made;
}

json_t *json_shape(reach_shape shape) {
    json_t *array = json_array();
    for (int axis = 0; axis < shape.rank; axis++)
        json_array_append_new(array, json_integer((json_int_t)shape.dims[axis]));
    return array;
}

double number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

reach_error printable(const char *text) {
    reach_error line;
    reach_error_set(&line, "%s", text);
    return line;
}

reach_error listed(const json_t *values) {
    reach_error line = {""};
    const size_t count = json_is_array(values) ? json_array_size(values) : 1;
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_is_array(values) ? json_array_get(values, i) : values;
        const reach_error before = line;
        if (json_is_string(value))
            reach_error_set(&line, "%s%s%s", before.message, i ? ", " : "",
                            json_string_value(value));
        else
            reach_error_set(&line, "%s%s%.*g", before.message, i ? ", " : "",
                            json_is_integer(value) ? 15 : 6, json_number_value(value));
    }
    return line;
}

json_t *provenance_json(const reach_model_info *info) {
    return json_pack("{s:o?, s:s?, s:s?}", "trained_on", info ? json_text(info->trained_on) : NULL,
                     "provenance", info ? reach_provenance_name(info->provenance) : NULL, "caution",
                     info ? reach_provenance_caution(info->provenance) : NULL);
}

void print_provenance(const json_t *report) {
    printf("Trained on: %s\nProvenance: %s\n", text_at(report, "trained_on"),
           text_at(report, "provenance"));
    if (text_at(report, "caution"))
        puts(text_at(report, "caution"));
}
