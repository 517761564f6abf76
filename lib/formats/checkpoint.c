#include "formats/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/json.h"
#include "formats/pickle_json.h"

enum {
    MAX_VISITS = 1 << 21,
    MAX_MODULE_DEPTH = 16,
    MAX_SETTINGS = 1024,
    MAX_CONFIG_BYTES = 1 << 20
};

checkpoint reach_checkpoint_start(size_t most_bytes, const char *key, reach_tensors *tensors) {
    return (checkpoint){.pickle = {.context = tensors->context},
                        .tensors = tensors,
                        .key = key,
                        .bytes_left = most_bytes};
}

void reach_checkpoint_free(checkpoint *c) {
    json_decref(c->settings);
    reach_pickle_free(&c->pickle);
    reach_free(c->tensors->context, c->pending.items);
}

bool reach_checkpoint_visit(checkpoint *c) {
    return ++c->visits <= MAX_VISITS;
}

/* The id is ("storage", class, key, device, count), and in old files also a view or None. */
const element_type *reach_checkpoint_storage(const pickle *p, const object *persistent,
                                             storage_key *key) {
    const object *id = object_at(p, persistent->arguments);
    char class_name[32];
    if (persistent->kind != OBJECT_PERSISTENT ||
        !reach_pickle_text(reach_pickle_item(p, id, 1), class_name, sizeof class_name) ||
        !reach_pickle_text(reach_pickle_item(p, id, 2), key->text, sizeof key->text) ||
        reach_pickle_item(p, id, 5)->kind != OBJECT_NONE)
        return NULL;
    return reach_element_type(class_name);
}

static bool is_call_to(const object *callee, const char *prefix) {
    return callee->kind == OBJECT_GLOBAL && callee->text.size >= strlen(prefix) &&
           !memcmp(callee->text.bytes, prefix, strlen(prefix));
}

/* The (storage, offset, size, stride, ...) of a tensor, a parameter or a subclass; else NULL. */
static const object *tensor_arguments(const pickle *p, const object *value) {
    const object *callee = object_at(p, value->callee), *arguments = object_at(p, value->arguments);
    if (is_call_to(callee, "_rebuild_parameter")) {
        value = reach_pickle_item(p, arguments, 0);
        callee = object_at(p, value->callee);
        arguments = object_at(p, value->arguments);
    }
    if (is_call_to(callee, "_rebuild_from_type")) {
        callee = reach_pickle_item(p, arguments, 0);
        arguments = reach_pickle_item(p, arguments, 2);
    }
    return is_call_to(callee, "_rebuild_tensor") ? arguments : NULL;
}

bool reach_is_float_tensor(const pickle *p, const object *value) {
    const object *arguments = tensor_arguments(p, value);
    storage_key key;
    const element_type *type =
        arguments ? reach_checkpoint_storage(p, reach_pickle_item(p, arguments, 0), &key) : NULL;
    return arguments && (!type || type->read); /* an unknown type gets its own error later */
}

static bool read_size(const object *number, size_t *size) {
    if (number->kind != OBJECT_INTEGER || number->integer < 0)
        return false;
    *size = number->integer;
    return true;
}

static bool read_layout(const pickle *p, const object *arguments, stored_tensor *stored) {
    uint32_t size = reach_pickle_item(p, arguments, 2)->first;
    uint32_t stride = reach_pickle_item(p, arguments, 3)->first;
    for (int *rank = &stored->shape.rank; size; ++*rank)
        if (*rank == REACH_MAX_RANK ||
            !read_size(next_item(p, &size), &stored->shape.dims[*rank]) ||
            !read_size(next_item(p, &stride), &stored->strides[*rank]))
            return false;
    return !stride && read_size(reach_pickle_item(p, arguments, 1), &stored->offset);
}

static reach_status collect_tensor(checkpoint *c, const char *name, const object *arguments,
                                   reach_error *error) {
    const pickle *p = &c->pickle;
    pending_tensor tensor = {0};
    tensor.stored.type =
        reach_checkpoint_storage(p, reach_pickle_item(p, arguments, 0), &tensor.key);
    /* A seventh argument marks a view as negated. */
    if (!tensor.stored.type || reach_pickle_item(p, arguments, 6)->first)
        return FAIL(error, REACH_ERROR_DATA, "tensor '%s' is of an unsupported type", name);
    if (!tensor.stored.type->read)
        return reach_tensors_pass_over(c->tensors, name, error);
    if (!read_layout(p, arguments, &tensor.stored))
        return FAIL(error, REACH_ERROR_DATA, "tensor '%s' is malformed, or of over %d axes", name,
                    REACH_MAX_RANK);
    const size_t count = reach_shape_count(tensor.stored.shape);
    if (count > c->bytes_left / sizeof(float))
        return FAIL(error, REACH_ERROR_DATA,
                    "tensor '%s' claims to be %s, more than the file can hold", name,
                    reach_shape_text(tensor.stored.shape).text);
    c->bytes_left -= count * sizeof(float);
    TRY(reach_stored_allocate(c->tensors, name, &tensor.stored, &tensor.values, error));
    tensor.name = reach_tensors_name(c->tensors, c->pending.count);
    return LIST_PUSH(p->context, c->pending, tensor) ? REACH_OK : OUT_OF_MEMORY(error);
}

static bool is_one_of(const object *key, const char *a, const char *b, const char *c) {
    return reach_pickle_is(key, a) || reach_pickle_is(key, b) || reach_pickle_is(key, c);
}

static reach_status keep_setting(checkpoint *c, const char *name, const object *value,
                                 reach_error *error) {
    if (!c->settings && !(c->settings = json_object()))
        return OUT_OF_MEMORY(error);
    if (json_object_size(c->settings) < MAX_SETTINGS) /* a name that is not UTF-8 is passed over */
        json_object_set_new(c->settings, name, reach_pickle_json(&c->pickle, value));
    return REACH_OK;
}

/* A whole module has attributes that change its result and leave no trace in its weights. */
static reach_status collect_attribute(checkpoint *c, const dict_items *item,
                                      char name[REACH_MAX_NAME], size_t length,
                                      reach_error *error) {
    static const char *const attributes[][2] = {
        {"norm_first", "norm_first"},
        {"activation", "activation"},
        {"num_heads", "num_heads"},
        {"eps", "norm_eps"},
    };
    const pickle *p = &c->pickle;
    const object *value = item->value;
    if (value->kind == OBJECT_CALL) /* a module, of which its class tells enough */
        value = object_at(p, value->callee);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (reach_pickle_is(item->key, attributes[i][0]) && !value->first && !value->callee) {
            snprintf(name + length, REACH_MAX_NAME - length, "%s", attributes[i][1]);
            return keep_setting(c, name, value, error);
        }
    return REACH_OK;
}

/* Takes the tensors of a state dict, or of a whole module and those inside it. `name` holds the
 * `length` bytes of the path so far. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static reach_status collect_tensors(checkpoint *c, const object *holder, char name[REACH_MAX_NAME],
                                    size_t length, int depth, reach_error *error) {
    const pickle *p = &c->pickle;
    const bool module = reach_is_instance(p, holder);
    for (dict_items i = items_of(p, module ? object_at(p, holder->state) : holder);
         next_pair(p, &i);) {
        if (!reach_checkpoint_visit(c) || depth > 2 * MAX_MODULE_DEPTH)
            return FAIL(error, REACH_ERROR_DATA, "its modules are too many, or nest over %d deep",
                        MAX_MODULE_DEPTH);
        const object *arguments = tensor_arguments(p, i.value);
        if (!arguments)
            TRY(collect_attribute(c, &i, name, length, error));
        if (module) {
            if (is_one_of(i.key, "_parameters", "_buffers", "_modules"))
                TRY(collect_tensors(c, i.value, name, length, depth + 1, error));
        } else if (!reach_pickle_text(i.key, name + length, REACH_MAX_NAME - length - 1)) {
            if (i.key->kind == OBJECT_TEXT && (arguments || depth))
                return FAIL(error, REACH_ERROR_DATA, "a name is past the limit of %d bytes",
                            REACH_MAX_NAME - 1);
        } else if (arguments) {
            TRY(collect_tensor(c, name, arguments, error));
        } else if (depth) {
            const size_t end = strlen(name);
            name[end] = '.';
            TRY(collect_tensors(c, i.value, name, end + 1, depth + 1, error));
        }
    }
    return REACH_OK;
}

/* An entry beside the weights, or else at the top. */
static const object *entry_of(const pickle *p, const object *saved, const weights_home *home,
                              const char *key) {
    const object *found = reach_pickle_find(p, home->parent, key);
    return found->kind != OBJECT_NONE ? found : reach_pickle_find(p, saved, key);
}

/* Takes `value`. */
static reach_status set_json(reach_tensors *tensors, const char *key, json_t *value,
                             reach_error *error) {
    char *text = json_dumps(value ? value : json_null(), JSON_COMPACT | JSON_ENCODE_ANY);
    const reach_status status =
        text ? reach_tensors_set_text(tensors, key, text, error) : OUT_OF_MEMORY(error);
    free(text);
    json_decref(value);
    return status;
}

/* One that is not JSON is stored as null, and refused where it is needed. */
static reach_status set_config(checkpoint *c, const object *config, reach_error *error) {
    json_t *value = NULL;
    if (config->kind != OBJECT_TEXT)
        value = reach_pickle_json(&c->pickle, config);
    else if (reach_parse_json(config->text.bytes, min_size(config->text.size, MAX_CONFIG_BYTES), 0,
                              "its config", &value, NULL) == REACH_ERROR_MEMORY)
        return OUT_OF_MEMORY(error);
    return set_json(c->tensors, "config", value, error);
}

static reach_status collect_texts(checkpoint *c, const object *saved, const weights_home *home,
                                  reach_error *error) {
    static const char *const texts[] = {"trained_on", "provenance"};
    static const char *const settings[] = {
        "cfg", "args", "opt", "hparams", "hyper_parameters", "model_config", "model_args",
        "model_cfg", "model_kwargs", "params", "settings", "Config",
        /* The commonest that stand loose beside the weights. */
        "norm_first", "pre_norm", "activation", "pooling", "mean", "std"};
    const pickle *p = &c->pickle;
    const object *entry;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if ((entry = entry_of(p, saved, home, texts[i]))->kind != OBJECT_NONE) {
            char text[REACH_MAX_NAME] = ""; /* left empty, it is refused where it is needed */
            reach_pickle_text(entry, text, sizeof text);
            TRY(reach_tensors_set_text(c->tensors, texts[i], text, error));
        }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if ((entry = entry_of(p, saved, home, settings[i]))->kind != OBJECT_NONE)
            TRY(keep_setting(c, settings[i], entry, error));
    if (c->settings)
        TRY(set_json(c->tensors, "other_settings", json_incref(c->settings), error));
    entry = entry_of(p, saved, home, "config");
    return entry->kind == OBJECT_NONE ? REACH_OK : set_config(c, entry, error);
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const pending_tensor *)a)->key.text, ((const pending_tensor *)b)->key.text);
}

reach_status reach_checkpoint_collect(checkpoint *c, const object *saved, reach_error *error) {
    weights_home home;
    name_list others;
    char name[REACH_MAX_NAME];
    TRY(reach_checkpoint_search(c, saved, &home, &others, error));
    TRY(collect_tensors(c, home.weights, name, 0, 0, error));
    if (!c->pending.count)
        return FAIL(error, REACH_ERROR_DATA, "it holds no weights; save the module's state_dict()");
    qsort(c->pending.items, c->pending.count, sizeof *c->pending.items, by_key);
    if (*home.key)
        TRY(reach_tensors_set_text(c->tensors, "weights_key", home.key, error));
    if (others.count)
        TRY(reach_tensors_set_text(c->tensors, "other_weights",
                                   reach_name_list_text(&others).message, error));
    return collect_texts(c, saved, &home, error);
}

reach_status reach_checkpoint_fill(const checkpoint *c, size_t index, mapping storage,
                                   reach_error *error) {
    const pending_tensor *tensor = &c->pending.items[index];
    if (!reach_stored_fits(&tensor->stored, storage.size))
        return FAIL(error, REACH_ERROR_DATA, "tensor '%s' lies outside its storage", tensor->name);
    reach_stored_read(&tensor->stored, storage.bytes, tensor->values);
    return reach_progress(c->pickle.context, REACH_STAGE_FILE,
                          (double)index / (double)c->pending.count, error);
}
