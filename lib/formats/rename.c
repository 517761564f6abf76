/* Changes the module paths of a set of tensors. */
#include <stdio.h>
#include <string.h>

#include "base/tensors.h"

/* A path with a dot at each end, so that whole names match as plain text. */
typedef struct dotted {
    char text[REACH_MAX_NAME + 2];
} dotted;

/* Dots that the text has at its ends count for nothing. With no text, the result is one dot. */
static dotted with_dots(const char *text, size_t length) {
    for (; length && *text == '.'; length--)
        text++;
    while (length && text[length - 1] == '.')
        length--;
    dotted made;
    snprintf(made.text, sizeof made.text, ".%.*s%s", (int)length, text, length ? "." : "");
    return made;
}

/* Leaves an empty text if the path is dropped. False if it grows too long. */
static bool apply(const char *rule, dotted *path) {
    const bool anchored = *rule == '^';
    const char *equals = strchr(rule, '=');
    const dotted from = with_dots(rule + anchored, equals - rule - anchored);
    const dotted to = with_dots(equals + 1, strlen(equals + 1));
    const size_t from_length = strlen(from.text), to_length = strlen(to.text);
    for (char *at = path->text; (at = strstr(at, from.text)) && (!anchored || at == path->text);) {
        if (!strcmp(to.text, ".-.")) {
            *path->text = '\0';
            break;
        }
        if (strlen(path->text) - from_length + to_length >= sizeof path->text - 1)
            return false;
        memmove(at + to_length, at + from_length, strlen(at + from_length) + 1);
        memcpy(at, to.text, to_length);
        at += to_length - 1;
        if (anchored)
            break;
    }
    return true;
}

/* A dump's inputs and its output are not modules. */
static bool is_module_path(const char *name) {
    return strncmp(name, "input.", strlen("input.")) != 0 && strcmp(name, REACH_DUMP_OUTPUT) != 0;
}

/* `tensor` is NULL if it is not of floats. */
static reach_status rename_one(const char *name, const reach_tensor *tensor,
                               const char *const rules[], size_t count, reach_tensors *renamed,
                               reach_error *error) {
    static const char *const wrappers[] = {"module=", "_orig_mod="};
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    /* A dump has a wrapper's output twice: under the wrapper, and under what it wraps. */
    if (!strcmp(last, "module") || !strcmp(last, "_orig_mod") || reach_is_batch_counter(name))
        return REACH_OK;
    dotted path = with_dots(name, strlen(name));
    bool fits = strlen(name) < REACH_MAX_NAME;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        apply(wrappers[i], &path);
    for (size_t i = 0; fits && i < count && is_module_path(name); i++)
        fits = apply(rules[i], &path);
    if (!fits)
        return FAIL(error, REACH_ERROR_DATA, "the name of '%.200s' is too long", name);
    if (strlen(path.text) < 2)
        return REACH_OK;
    path.text[strlen(path.text) - 1] = '\0';
    return tensor ? reach_tensors_add(renamed, path.text + 1, *tensor, error)
                  : reach_tensors_pass_over(renamed, path.text + 1, error);
}

reach_status reach_tensors_rename(const reach_tensors *tensors, const char *const rules[],
                                  size_t count, reach_tensors **renamed, reach_error *error) {
    *renamed = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(rules[i], '=');
        if (!equals || strlen(rules[i]) >= REACH_MAX_NAME ||
            (*rules[i] != '^' && rules[i] + strspn(rules[i], ".") == equals))
            return FAIL(error, REACH_ERROR_ARGUMENT, "a renaming rule is FROM=TO, not '%s'",
                        rules[i]);
    }
    TRY(reach_tensors_create(tensors->context, renamed, error));
    reach_status status = REACH_OK;
    for (size_t i = 0; status == REACH_OK && i < tensors->entries.count; i++)
        status = rename_one(tensors->entries.items[i].name, &tensors->entries.items[i].tensor,
                            rules, count, *renamed, error);
    for (size_t i = 0; status == REACH_OK && i < tensors->non_floats.count; i++)
        status = rename_one(tensors->non_floats.items[i], NULL, rules, count, *renamed, error);
    if (status != REACH_OK) {
        reach_tensors_destroy(*renamed);
        *renamed = NULL;
    }
    return status;
}
