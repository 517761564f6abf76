#include "formats/checkpoint.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VISITS = 1 << 20, MAX_MODULE_DEPTH = 16 };
enum {
    MAX_CONFIG_KEYS = 4096,
    MAX_CONFIG_VALUES = 1 << 15,
    MAX_CONFIG_BYTES = 1 << 20,
    SHORT_LIST = 4
};

checkpoint reach_checkpoint_start(size_t most_bytes, reach_tensors *tensors) {
    return (checkpoint){{tensors->context}, tensors, most_bytes};
}

void reach_checkpoint_free(checkpoint *c) {
    reach_pickle_free(&c->pickle);
    reach_free(c->tensors->context, c->pending.items);
}

bool reach_copy_object_text(const object *o, char *to, size_t capacity) {
    if ((o->kind != OBJECT_TEXT && o->kind != OBJECT_GLOBAL) || o->text.size >= capacity)
        return false;
    memcpy(to, o->text.bytes, o->text.size);
    to[o->text.size] = '\0';
    return true;
}

/* The id is ("storage", class, key, device, count), and in old files also a view or None. */
const element_type *reach_checkpoint_storage(const pickle *p, const object *persistent,
                                             storage_key *key) {
    const object *id = object_at(p, persistent->arguments);
    char class_name[32];
    if (persistent->kind != OBJECT_PERSISTENT ||
        !reach_copy_object_text(reach_pickle_item(p, id, 1), class_name, sizeof class_name) ||
        !reach_copy_object_text(reach_pickle_item(p, id, 2), key->text, sizeof key->text) ||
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
    if (!tensor.stored.type->read) {
        c->tensors->origin.passed_over++;
        return REACH_OK;
    }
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

/* The items of a dict. Python 2 wrote an OrderedDict as a call on a list of pairs. */
typedef struct items {
    uint32_t at;
    bool paired;
    const object *key, *value;
} items;

static items items_of(const pickle *p, const object *dict) {
    const uint32_t pairs = reach_pickle_item(p, object_at(p, dict->arguments), 0)->first;
    return (items){dict->first ? dict->first : pairs, !dict->first};
}

static bool next_pair(const pickle *p, items *i) {
    const bool more = i->at;
    const object *first = next_item(p, &i->at);
    i->key = i->paired ? reach_pickle_item(p, first, 0) : first;
    i->value = i->paired ? reach_pickle_item(p, first, 1) : next_item(p, &i->at);
    return more;
}

static bool is_one_of(const object *key, const char *a, const char *b, const char *c) {
    return reach_pickle_is(key, a) || reach_pickle_is(key, b) || reach_pickle_is(key, c);
}

/* Takes the tensors of a state dict, or of a whole module and those inside it. `name` holds the
 * `length` bytes of the path so far. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static reach_status collect_tensors(checkpoint *c, const object *holder, char name[REACH_MAX_NAME],
                                    size_t length, int depth, reach_error *error) {
    const pickle *p = &c->pickle;
    const bool module = holder->kind == OBJECT_CALL && !holder->first && holder->state;
    for (items i = items_of(p, module ? object_at(p, holder->state) : holder); next_pair(p, &i);) {
        if (++c->visits > MAX_VISITS || depth > 2 * MAX_MODULE_DEPTH)
            return FAIL(error, REACH_ERROR_DATA, "its modules are too many, or nest over %d deep",
                        MAX_MODULE_DEPTH);
        if (module && is_one_of(i.key, "_parameters", "_buffers", "_modules"))
            TRY(collect_tensors(c, i.value, name, length, depth + 1, error));
        if (module || !reach_copy_object_text(i.key, name + length, REACH_MAX_NAME - length - 1))
            continue;
        const object *arguments = tensor_arguments(p, i.value);
        const size_t end = strlen(name);
        if (arguments) {
            TRY(collect_tensor(c, name, arguments, error));
        } else if (depth) {
            name[end] = '.';
            TRY(collect_tensors(c, i.value, name, end + 1, depth + 1, error));
        }
    }
    return REACH_OK;
}

/* What JSON cannot hold becomes null. */
static json_t *scalar_json(const object *o) {
    json_t *made = NULL;
    if (o->kind == OBJECT_INTEGER)
        made = json_integer(o->integer);
    else if (o->kind == OBJECT_REAL)
        made = json_real(o->real);
    else if (o->kind == OBJECT_TEXT && o->text.size < REACH_MAX_NAME)
        made = json_stringn((const char *)o->text.bytes,
                            strnlen((const char *)o->text.bytes, o->text.size));
    return made ? made : json_null();
}

/* Settings are scalars, or lists of them. Past `budget`, long lists become null. */
static json_t *setting_json(const pickle *p, const object *o, size_t *budget) {
    if (o->kind != OBJECT_SEQUENCE)
        return scalar_json(o);
    json_t *list = json_array();
    for (uint32_t at = o->first, count = 0; at; count++) {
        if (count >= SHORT_LIST && !*budget) {
            json_decref(list);
            return json_null();
        }
        *budget -= count >= SHORT_LIST;
        json_array_append_new(list, scalar_json(next_item(p, &at)));
    }
    return list;
}

/* Null unless it is a dict, or an object with named attributes. */
static json_t *config_json(const pickle *p, const object *config) {
    if (config->kind == OBJECT_TEXT)
        return json_loadb((const char *)config->text.bytes,
                          min_size(config->text.size, MAX_CONFIG_BYTES), 0, NULL);
    if (config->kind == OBJECT_CALL && !config->first)
        config = object_at(p, config->state);
    if (config->kind == OBJECT_SEQUENCE) /* a class with slots has the state (None, dict) */
        config = reach_pickle_item(p, config, 1);
    json_t *made =
        config->kind == OBJECT_DICT || config->kind == OBJECT_CALL ? json_object() : NULL;
    size_t budget = MAX_CONFIG_VALUES, count = 0;
    for (items i = items_of(p, config); made && next_pair(p, &i);) {
        char name[64];
        if (++count > MAX_CONFIG_KEYS) {
            json_decref(made);
            return NULL;
        }
        if (reach_copy_object_text(i.key, name, sizeof name))
            json_object_set_new(made, name, setting_json(p, i.value, &budget));
    }
    return made;
}

static reach_status collect_texts(checkpoint *c, const object *saved, reach_error *error) {
    const pickle *p = &c->pickle;
    char text[REACH_MAX_NAME];
    static const char *const keys[] = {"trained_on", "provenance"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (reach_copy_object_text(reach_pickle_find(p, saved, keys[i]), text, sizeof text))
            TRY(reach_tensors_set_text(c->tensors, keys[i], text, error));
    const object *given = reach_pickle_find(p, saved, "config");
    if (given->kind == OBJECT_NONE)
        return REACH_OK;
    json_t *config = config_json(p, given);
    char *dumped = json_dumps(config, JSON_COMPACT);
    const reach_status status =
        reach_tensors_set_text(c->tensors, "config", dumped ? dumped : "null", error);
    free(dumped);
    json_decref(config);
    return status;
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const pending_tensor *)a)->key.text, ((const pending_tensor *)b)->key.text);
}

reach_status reach_checkpoint_collect(checkpoint *c, const object *saved, reach_error *error) {
    static const char *const homes[] = {"state_dict", "model", "model_state", "model_state_dict",
                                        "net"};
    char name[REACH_MAX_NAME];
    for (size_t i = 0; i < COUNT_OF(homes) && !c->pending.count; i++)
        TRY(collect_tensors(c, reach_pickle_find(&c->pickle, saved, homes[i]), name, 0, 0, error));
    if (!c->pending.count)
        TRY(collect_tensors(c, saved, name, 0, 0, error));
    if (!c->pending.count)
        return FAIL(error, REACH_ERROR_DATA,
                    "it holds no weights, at its top or under 'state_dict', 'model' or "
                    "'model_state'; save the module's state_dict()");
    qsort(c->pending.items, c->pending.count, sizeof *c->pending.items, by_key);
    return collect_texts(c, saved, error);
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
