#include "formats/pickle_json.h"

#include <string.h>

#include "formats/elements.h"

enum { MAX_KEYS = 4096, MAX_VALUES = 1 << 15, MAX_DEPTH = 8, SHORT_LIST = 4, MAX_NUMPY_BYTES = 64 };

typedef struct translation {
    const pickle *p;
    size_t values_left; /* for long lists and nested dicts, which a pickle can share at no cost */
} translation;

static json_t *text_json(const object *o) {
    const char *text = (const char *)o->text.bytes;
    return o->text.size < REACH_MAX_NAME ? json_stringn(text, strnlen(text, o->text.size)) : NULL;
}

static const object *argument(const pickle *p, const object *call, size_t index) {
    return reach_pickle_item(p, object_at(p, call->arguments), index);
}

static bool calls(const pickle *p, const object *o, const char *name) {
    return reach_pickle_is(object_at(p, o->callee), name);
}

/* Returns how many bytes there are, or 0 if too many. Protocol 2 has no bytes of its own, and
 * writes them as `_codecs.encode(text, "latin1")`. */
static size_t read_bytes(const pickle *p, const object *o, uint8_t to[MAX_NUMPY_BYTES]) {
    const bool encoded = calls(p, o, "encode");
    o = encoded ? argument(p, o, 0) : o;
    if (o->kind != OBJECT_TEXT && o->kind != OBJECT_OPAQUE)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < o->text.size; i++) {
        if (count == MAX_NUMPY_BYTES)
            return 0;
        uint8_t byte = o->text.bytes[i];
        if (encoded && byte >= 0xc0 && i + 1 < o->text.size) /* two bytes of UTF-8 */
            byte = (uint8_t)(byte << 6 | (o->text.bytes[++i] & 0x3f));
        to[count++] = byte;
    }
    return count;
}

static json_t *element_json(const element_type *type, const uint8_t *from) {
    if (type->read && type->bytes == sizeof(double)) { /* `read` would round it */
        double real;
        memcpy(&real, from, sizeof real);
        return json_real(real);
    }
    if (type->read)
        return json_real(type->read(from));
    const bool negative = type->numpy[1] == 'i' && from[type->bytes - 1] >> 7;
    json_int_t integer = negative ? -1 : 0;
    memcpy(&integer, from, type->bytes);
    return json_integer(integer);
}

/* A list of a few little-endian numbers. `dtype` is a call on the likes of "i8", whose state has
 * the byte order. */
static json_t *numpy_json(const pickle *p, const object *dtype, const object *data) {
    char name[8];
    if (!reach_pickle_text(reach_pickle_item(p, object_at(p, dtype->state), 1), name, 2) ||
        !reach_pickle_text(argument(p, dtype, 0), name + 1, sizeof name - 1) ||
        !strchr("<|", *name))
        return NULL;
    const element_type *type = reach_element_type(name);
    uint8_t bytes[MAX_NUMPY_BYTES];
    const size_t count = type ? read_bytes(p, data, bytes) / type->bytes : 0;
    json_t *list = count ? json_array() : NULL;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, element_json(type, bytes + i * type->bytes));
    return list;
}

static json_t *numpy_scalar_json(const pickle *p, const object *call) {
    json_t *list = numpy_json(p, argument(p, call, 0), argument(p, call, 1));
    json_t *number = json_incref(json_array_get(list, 0));
    json_decref(list);
    return number;
}

static json_t *scalar_json(const pickle *p, const object *o) {
    switch (o->kind) {
    case OBJECT_INTEGER: return json_integer(o->integer);
    case OBJECT_REAL: return json_real(o->real);
    case OBJECT_TEXT:
    case OBJECT_GLOBAL: return text_json(o);
    default: return calls(p, o, "scalar") ? numpy_scalar_json(p, o) : NULL;
    }
}

static json_t *or_null(json_t *value) {
    return value ? value : json_null();
}

static bool spend(translation *t) {
    return t->values_left && t->values_left--;
}

static json_t *list_json(translation *t, const object *sequence) {
    json_t *list = json_array();
    for (uint32_t at = sequence->first, count = 0; at; count++) {
        if (count >= SHORT_LIST && !spend(t)) {
            json_decref(list);
            return NULL;
        }
        json_array_append_new(list, or_null(scalar_json(t->p, next_item(t->p, &at))));
    }
    return list;
}

/* The dict of an object's attributes; or the object itself, if it has items. */
static const object *attributes_of(const pickle *p, const object *o) {
    if (o->kind != OBJECT_CALL || o->first || (calls(p, o, "OrderedDict") && items_of(p, o).at))
        return o;
    const object *state = object_at(p, o->state);
    /* A class with slots has the state (None, dict). */
    return state->kind == OBJECT_SEQUENCE ? reach_pickle_item(p, state, 1) : state;
}

/* The attributes in which OmegaConf, ml_collections and Pydantic keep what they wrap. */
static bool is_wrapped(const object *key) {
    return reach_pickle_is(key, "_content") || reach_pickle_is(key, "_val") ||
           reach_pickle_is(key, "_fields") || reach_pickle_is(key, "__dict__");
}

static json_t *value_json(translation *t, const object *o, int depth);

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static json_t *object_json(translation *t, const object *o, int depth) {
    const pickle *p = t->p;
    const object *dict = attributes_of(p, o);
    json_t *made = dict->kind == OBJECT_DICT || dict->kind == OBJECT_CALL ? json_object() : NULL;
    size_t count = 0;
    for (dict_items i = items_of(p, dict); made && next_pair(p, &i);) {
        const bool too_large = ++count > MAX_KEYS || (depth && !spend(t));
        const bool module = reach_pickle_is(i.key, "_parameters");
        if (too_large || module || is_wrapped(i.key)) {
            json_decref(made);
            return too_large ? NULL
                   : module  ? scalar_json(p, object_at(p, o->callee))
                             : value_json(t, i.value, depth + 1);
        }
        char name[64];
        if (reach_pickle_text(i.key, name, sizeof name) && *name != '_')
            json_object_set_new(made, name, or_null(value_json(t, i.value, depth + 1)));
    }
    return made;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static json_t *value_json(translation *t, const object *o, int depth) {
    const pickle *p = t->p;
    const object *state = object_at(p, o->state);
    if (o->kind == OBJECT_SEQUENCE)
        return list_json(t, o);
    if (calls(p, o, "_reconstruct")) /* an array: (version, shape, dtype, order, data) */
        return numpy_json(p, reach_pickle_item(p, state, 2), reach_pickle_item(p, state, 4));
    if (calls(p, o, "_frombuffer")) /* the same in protocol 5 */
        return numpy_json(p, argument(p, o, 1), argument(p, o, 0));
    if (o->kind == OBJECT_DICT || (o->kind == OBJECT_CALL && !calls(p, o, "scalar")))
        return depth < MAX_DEPTH ? object_json(t, o, depth) : NULL;
    return scalar_json(p, o);
}

json_t *reach_pickle_json(const pickle *p, const object *o) {
    return or_null(value_json(&(translation){.p = p, .values_left = MAX_VALUES}, o, 0));
}
