#include "formats/pickle.h"

#include <string.h>

/* Bounds the operations, and with them every list here. A tensor takes about 30. */
enum { MAX_OPERATIONS = 1 << 21 };

typedef struct machine {
    pickle *p;
    mapping *rest;
    LIST(object_id) stack, memo;
    LIST(size_t) marks;
    const char *fault; /* the first; after it, operations do nothing that matters */
    bool exhausted;
} machine;

static void fault(machine *m, const char *what) {
    m->fault = m->fault ? m->fault : what;
}

static bool stored(machine *m, bool pushed) {
    m->exhausted |= !pushed;
    return pushed;
}

static mapping take(machine *m, uint64_t count) {
    if (count > m->rest->size) {
        fault(m, "it is cut short");
        count = 0;
    }
    const mapping taken = {m->rest->bytes, count};
    *m->rest = (mapping){taken.bytes + count, m->rest->size - count};
    return taken;
}

static uint64_t little_endian(mapping bytes) {
    uint64_t value = 0;
    memcpy(&value, bytes.bytes, bytes.size);
    return value;
}

static uint64_t take_number(machine *m, size_t bytes) {
    return little_endian(take(m, bytes));
}

static mapping take_line(machine *m) {
    const uint8_t *end = memchr(m->rest->bytes, '\n', m->rest->size);
    const mapping line = take(m, end ? (uint64_t)(end - m->rest->bytes) : UINT64_MAX);
    take(m, 1);
    return line;
}

static void push(machine *m, object_id id) {
    stored(m, LIST_PUSH(m->p->context, m->stack, id));
}

static object_id make(machine *m, object made) {
    const bool pushed = stored(m, LIST_PUSH(m->p->context, m->p->objects, made));
    return pushed ? (object_id)m->p->objects.count - 1 : 0;
}

static void push_new(machine *m, object made) {
    push(m, make(m, made));
}

/* Where the last `count` items of the stack begin. */
static size_t last(machine *m, size_t count) {
    const size_t floor = m->marks.count ? m->marks.items[m->marks.count - 1] : 0;
    if (m->stack.count >= floor + count)
        return m->stack.count - count;
    fault(m, "its stack runs out");
    return m->stack.count;
}

static size_t marked(machine *m) {
    if (m->marks.count)
        return m->marks.items[--m->marks.count];
    fault(m, "a mark is missing");
    return m->stack.count;
}

static object_id top(machine *m) {
    const size_t at = last(m, 1);
    return at < m->stack.count ? m->stack.items[at] : 0;
}

static object_id pop(machine *m) {
    const object_id id = top(m);
    m->stack.count = last(m, 1);
    return id;
}

/* Moves the stack's items from `first` on into a container: a new one, or the one below them. */
static void fill(machine *m, size_t first, object_kind new_kind) {
    pickle *p = m->p;
    const size_t end = m->stack.count;
    m->stack.count = first;
    const object_id id = new_kind != OBJECT_NONE ? make(m, (object){new_kind}) : top(m);
    if (!id)
        fault(m, "it adds items to nothing");
    for (size_t i = first; id && i < end; i++) {
        if (!stored(m, LIST_PUSH(p->context, p->cells, (cell){m->stack.items[i], 0})))
            return;
        object *container = &p->objects.items[id];
        *(container->last ? &p->cells.items[container->last].next : &container->first) =
            p->cells.count - 1;
        container->last = p->cells.count - 1;
    }
    if (new_kind != OBJECT_NONE)
        push(m, id);
}

static void push_integer(machine *m, int64_t value) {
    push_new(m, (object){OBJECT_INTEGER, .integer = value});
}

/* Two's complement, of any length. */
static void push_long(machine *m, mapping bytes) {
    if (bytes.size > 8)
        push_new(m, (object){OBJECT_OPAQUE});
    else if (bytes.size && bytes.size < 8 && bytes.bytes[bytes.size - 1] >> 7)
        push_integer(m, (int64_t)(little_endian(bytes) | UINT64_MAX << 8 * bytes.size));
    else
        push_integer(m, (int64_t)little_endian(bytes));
}

static void push_real(machine *m) {
    const uint64_t bits = __builtin_bswap64(take_number(m, 8));
    object real = {OBJECT_REAL};
    memcpy(&real.real, &bits, sizeof bits);
    push_new(m, real);
}

static void push_counted(machine *m, object_kind kind, size_t length_bytes) {
    push_new(m, (object){kind, .text = take(m, take_number(m, length_bytes))});
}

static void push_global(machine *m, mapping name) {
    push_new(m, (object){OBJECT_GLOBAL, .text = name});
}

static void push_stack_global(machine *m) {
    const object name = *object_at(m->p, pop(m));
    pop(m);
    if (name.kind == OBJECT_TEXT)
        push_global(m, name.text);
    else
        fault(m, "a global has no name");
}

static void push_call(machine *m) {
    const object_id arguments = pop(m), callee = pop(m);
    push_new(m, (object){OBJECT_CALL, .callee = callee, .arguments = arguments});
}

static void set_state(machine *m) {
    const object_id state = pop(m), id = top(m);
    if (id)
        m->p->objects.items[id].state = state;
}

static void remember(machine *m, uint64_t slot) {
    /* Picklers count up from 0 or 1, so a slot far ahead would only serve to claim memory. */
    if (slot > m->memo.count + 1)
        fault(m, "its memo is out of order");
    while (!m->fault && slot >= m->memo.count)
        if (!stored(m, LIST_PUSH(m->p->context, m->memo, 0)))
            return;
    if (!m->fault)
        m->memo.items[slot] = top(m);
}

static void recall(machine *m, uint64_t slot) {
    if (slot < m->memo.count)
        push(m, m->memo.items[slot]);
    else
        fault(m, "it refers to an object that it has not stored");
}

/* The comments give the names in Python's pickletools. */
static void execute(machine *m, uint8_t code) {
    switch (code) {
    case 0x80: take(m, 1); break;                                                   /* PROTO */
    case 0x95: take(m, 8); break;                                                   /* FRAME */
    case '(': stored(m, LIST_PUSH(m->p->context, m->marks, m->stack.count)); break; /* MARK */
    case '0': pop(m); break;                                                        /* POP */
    case '1': m->stack.count = marked(m); break;                                    /* POP_MARK */
    case '2': push(m, top(m)); break;                                               /* DUP */

    case 'N': push(m, 0); break;                                                 /* NONE */
    case 0x88: push_integer(m, 1); break;                                        /* NEWTRUE */
    case 0x89: push_integer(m, 0); break;                                        /* NEWFALSE */
    case 'K': push_integer(m, (int64_t)take_number(m, 1)); break;                /* BININT1 */
    case 'M': push_integer(m, (int64_t)take_number(m, 2)); break;                /* BININT2 */
    case 'J': push_long(m, take(m, 4)); break;                                   /* BININT */
    case 0x8a: push_long(m, take(m, take_number(m, 1))); break;                  /* LONG1 */
    case 0x8b: push_long(m, take(m, take_number(m, 4))); break;                  /* LONG4 */
    case 'I': push_new(m, (object){OBJECT_OPAQUE, .text = take_line(m)}); break; /* INT */
    case 'G': push_real(m); break;                                               /* BINFLOAT */
    case 'U':                                            /* SHORT_BINSTRING */
    case 0x8c: push_counted(m, OBJECT_TEXT, 1); break;   /* SHORT_BINUNICODE */
    case 'T':                                            /* BINSTRING */
    case 'X': push_counted(m, OBJECT_TEXT, 4); break;    /* BINUNICODE */
    case 0x8d: push_counted(m, OBJECT_TEXT, 8); break;   /* BINUNICODE8 */
    case 'C': push_counted(m, OBJECT_OPAQUE, 1); break;  /* SHORT_BINBYTES */
    case 'B': push_counted(m, OBJECT_OPAQUE, 4); break;  /* BINBYTES */
    case 0x8e:                                           /* BINBYTES8 */
    case 0x96: push_counted(m, OBJECT_OPAQUE, 8); break; /* BYTEARRAY8 */
    case 0x98: break;                                    /* READONLY_BUFFER */

    case ')':                                                         /* EMPTY_TUPLE */
    case ']':                                                         /* EMPTY_LIST */
    case 0x8f: push_new(m, (object){OBJECT_SEQUENCE}); break;         /* EMPTY_SET */
    case '}': push_new(m, (object){OBJECT_DICT}); break;              /* EMPTY_DICT */
    case 0x85:                                                        /* TUPLE1 */
    case 0x86:                                                        /* TUPLE2 */
    case 0x87: fill(m, last(m, code - 0x84), OBJECT_SEQUENCE); break; /* TUPLE3 */
    case 't':                                                         /* TUPLE */
    case 'l':                                                         /* LIST */
    case 0x91: fill(m, marked(m), OBJECT_SEQUENCE); break;            /* FROZENSET */
    case 'd': fill(m, marked(m), OBJECT_DICT); break;                 /* DICT */
    case 'a': fill(m, last(m, 1), OBJECT_NONE); break;                /* APPEND */
    case 's': fill(m, last(m, 2), OBJECT_NONE); break;                /* SETITEM */
    case 'e':                                                         /* APPENDS */
    case 'u':                                                         /* SETITEMS */
    case 0x90: fill(m, marked(m), OBJECT_NONE); break;                /* ADDITEMS */

    case 'c': take_line(m), push_global(m, take_line(m)); break; /* GLOBAL */
    case 0x93: push_stack_global(m); break;                      /* STACK_GLOBAL */
    case 'R':                                                    /* REDUCE */
    case 0x81: push_call(m); break;                              /* NEWOBJ */
    case 0x92: pop(m), push_call(m); break;                      /* NEWOBJ_EX */
    case 'o': fill(m, marked(m), OBJECT_OPAQUE); break;          /* OBJ */
    case 'b': set_state(m); break;                               /* BUILD */
    case 'Q': push_new(m, (object){OBJECT_PERSISTENT, .arguments = pop(m)}); break; /* BINPERSID */

    case 'q': remember(m, take_number(m, 1)); break; /* BINPUT */
    case 'r': remember(m, take_number(m, 4)); break; /* LONG_BINPUT */
    case 0x94: remember(m, m->memo.count); break;    /* MEMOIZE */
    case 'h': recall(m, take_number(m, 1)); break;   /* BINGET */
    case 'j': recall(m, take_number(m, 4)); break;   /* LONG_BINGET */
    default: fault(m, "it has an operation that protocols 2 to 5 do not use"); break;
    }
}

reach_status reach_pickle_read(pickle *p, mapping *rest, const object **root, reach_error *error) {
    machine m = {.p = p, .rest = rest};
    if (!p->objects.count)
        stored(&m, LIST_PUSH(p->context, p->objects, (object){OBJECT_NONE}) &&
                       LIST_PUSH(p->context, p->cells, (cell){0, 0}));
    for (size_t count = 0; !m.fault && !m.exhausted; count++) {
        const uint8_t code = (uint8_t)take_number(&m, 1);
        if (code == '.') { /* STOP */
            *root = object_at(p, top(&m));
            break;
        }
        if (count == MAX_OPERATIONS || p->objects.count > MAX_OPERATIONS)
            fault(&m, "it is past the limit of 2 million operations");
        execute(&m, code);
    }
    reach_free(p->context, m.stack.items);
    reach_free(p->context, m.memo.items);
    reach_free(p->context, m.marks.items);
    if (m.exhausted)
        return OUT_OF_MEMORY(error);
    return m.fault ? FAIL(error, REACH_ERROR_DATA, "cannot read the pickle: %s", m.fault)
                   : REACH_OK;
}

void reach_pickle_free(pickle *p) {
    reach_free(p->context, p->objects.items);
    reach_free(p->context, p->cells.items);
}

const object *reach_pickle_item(const pickle *p, const object *sequence, size_t index) {
    uint32_t at = sequence->first;
    while (index--)
        next_item(p, &at);
    return next_item(p, &at);
}

const object *reach_pickle_find(const pickle *p, const object *dict, const char *key) {
    for (dict_items i = items_of(p, dict); next_pair(p, &i);)
        if (reach_pickle_is(i.key, key))
            return i.value;
    return object_at(p, 0);
}

bool reach_pickle_is(const object *o, const char *text) {
    return (o->kind == OBJECT_TEXT || o->kind == OBJECT_GLOBAL) && o->text.size == strlen(text) &&
           !memcmp(o->text.bytes, text, o->text.size);
}

bool reach_pickle_text(const object *o, char *to, size_t capacity) {
    if ((o->kind != OBJECT_TEXT && o->kind != OBJECT_GLOBAL) || o->text.size >= capacity)
        return false;
    memcpy(to, o->text.bytes, o->text.size);
    to[o->text.size] = '\0';
    return true;
}
