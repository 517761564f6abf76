/* Reads Python's pickle, protocols 2 to 5, as data. A call that the pickle asks for is recorded as
 * an object, and never made. Objects may refer to each other in cycles. */
#ifndef REACH_FORMATS_PICKLE_H
#define REACH_FORMATS_PICKLE_H

#include "base/tensors.h"

typedef enum object_kind {
    OBJECT_NONE,
    OBJECT_INTEGER,
    OBJECT_REAL,
    OBJECT_TEXT,
    OBJECT_OPAQUE,   /* bytes, and integers beyond 64 bits */
    OBJECT_SEQUENCE, /* a tuple, list or set */
    OBJECT_DICT,
    OBJECT_GLOBAL,     /* a class or function; its text is its name, without the module */
    OBJECT_CALL,       /* it may have items too, as an OrderedDict has */
    OBJECT_PERSISTENT, /* a reference to something outside the pickle, described by `arguments` */
} object_kind;

/* Objects and cells are referred to by number. Object 0 is None, and cell 0 ends a list. */
typedef uint32_t object_id;

typedef struct object {
    object_kind kind;
    uint32_t first, last; /* cells; a dict's keys and values alternate */
    object_id callee, arguments, state;
    union {
        int64_t integer;
        double real;
        mapping text; /* in the pickle's bytes */
    };
} object;

typedef struct cell {
    object_id value;
    uint32_t next;
} cell;

typedef struct pickle {
    const reach_context *context;
    LIST(object) objects;
    LIST(cell) cells;
} pickle;

/* Reads one pickle from the front of `rest`, and moves past it. Start with {context}. */
reach_status reach_pickle_read(pickle *p, mapping *rest, const object **root, reach_error *error);
void reach_pickle_free(pickle *p);

/* Pointers to objects are valid until the next read. */
static inline const object *object_at(const pickle *p, object_id id) {
    return &p->objects.items[id];
}

/* Returns the item in `*at`, and moves on. Past the end, items are None. */
static inline const object *next_item(const pickle *p, uint32_t *at) {
    const cell here = p->cells.items[*at];
    *at = here.next;
    return object_at(p, here.value);
}

const object *reach_pickle_item(const pickle *p, const object *sequence, size_t index);

/* Goes through a dict. Python 2 wrote an OrderedDict as a call on a list of pairs. */
typedef struct dict_items {
    uint32_t at;
    bool paired;
    const object *key, *value;
} dict_items;

static inline dict_items items_of(const pickle *p, const object *dict) {
    if (dict->first || !dict->callee)
        return (dict_items){.at = dict->first};
    const object *pairs = reach_pickle_item(p, object_at(p, dict->arguments), 0);
    return (dict_items){.at = pairs->first, .paired = true};
}

static inline bool next_pair(const pickle *p, dict_items *i) {
    const bool more = i->at;
    const object *first = next_item(p, &i->at);
    i->key = i->paired ? reach_pickle_item(p, first, 0) : first;
    i->value = i->paired ? reach_pickle_item(p, first, 1) : next_item(p, &i->at);
    return more;
}

/* Whether it is an object with attributes and no items, as a module is. */
static inline bool reach_is_instance(const pickle *p, const object *o) {
    return o->kind == OBJECT_CALL && o->state && !items_of(p, o).at;
}

/* None if there is no such key. */
const object *reach_pickle_find(const pickle *p, const object *dict, const char *key);
/* Whether a text or a global is spelled so. */
bool reach_pickle_is(const object *o, const char *text);
/* Copies a text or a global's name. False if it is neither, or does not fit. */
bool reach_pickle_text(const object *o, char *to, size_t capacity);

#endif
