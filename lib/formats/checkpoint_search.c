/* Finds the weights among all else that a training script saves. */
#include <stdio.h>
#include <string.h>

#include "formats/checkpoint.h"

enum { MAX_DEPTH = 3 };

typedef struct search {
    checkpoint *c;
    const object *skipped; /* weights that are chosen already */
    weights_home first;
    name_list found;
} search;

/* Whether it is a module, or a dict with a float tensor in it. With `dotted`, only a tensor whose
 * name is a module path counts, and not the likes of "best_loss". */
static bool holds_weights(checkpoint *c, const object *holder, bool dotted) {
    const pickle *p = &c->pickle;
    const bool module = reach_is_instance(p, holder);
    for (dict_items i = items_of(p, module ? object_at(p, holder->state) : holder);
         next_pair(p, &i) && reach_checkpoint_visit(c);) {
        if (module ? reach_pickle_is(i.key, "_modules") || reach_pickle_is(i.key, "_parameters")
                   : i.key->kind == OBJECT_TEXT && reach_is_float_tensor(p, i.value) &&
                         (!dotted || memchr(i.key->text.bytes, '.',
                                            min_size(i.key->text.size, REACH_MAX_NAME))))
            return true;
    }
    return false;
}

/* `here.key` holds the `length` bytes of the path to `here.parent`. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static void search_dict(search *s, weights_home here, size_t length, int depth) {
    const pickle *p = &s->c->pickle;
    for (dict_items i = items_of(p, here.parent);
         next_pair(p, &i) && reach_checkpoint_visit(s->c);) {
        if (i.value == s->skipped ||
            !reach_pickle_text(i.key, here.key + length, sizeof here.key - length - 1))
            continue;
        here.weights = i.value;
        if (holds_weights(s->c, i.value, false)) {
            if (!s->found.count)
                s->first = here;
            reach_list_name(&s->found, here.key);
        } else if (depth < MAX_DEPTH &&
                   (i.value->kind == OBJECT_DICT || i.value->kind == OBJECT_CALL)) {
            weights_home inner = here;
            const size_t end = strlen(here.key);
            inner.key[end] = '.';
            inner.parent = i.value;
            if (end + 2 < sizeof here.key)
                search_dict(s, inner, end + 1, depth + 1);
        }
    }
}

static search search_all(checkpoint *c, const object *saved, const object *skipped) {
    search s = {.c = c, .skipped = skipped};
    search_dict(&s, (weights_home){.parent = saved}, 0, 1);
    return s;
}

/* A key is taken as it is, or else as keys of nested dicts with dots between them. */
static weights_home follow(const pickle *p, const object *saved, const char *key) {
    weights_home home = {.parent = saved};
    snprintf(home.key, sizeof home.key, "%s", key);
    for (;;) {
        home.weights = reach_pickle_find(p, home.parent, key);
        const char *dot = strchr(key, '.');
        if (home.weights->kind != OBJECT_NONE || !dot)
            return home;
        char outer[sizeof home.key];
        snprintf(outer, sizeof outer, "%.*s", (int)(dot - key), key);
        home.parent = reach_pickle_find(p, home.parent, outer);
        key = dot + 1;
    }
}

static reach_status choose_named(checkpoint *c, const object *saved, weights_home *home,
                                 reach_error *error) {
    *home = follow(&c->pickle, saved, c->key);
    if (holds_weights(c, home->weights, false))
        return REACH_OK;
    const name_list found = search_all(c, saved, NULL).found;
    return FAIL(error, REACH_ERROR_ARGUMENT, "it has no weights under '%.200s'%s%s", c->key,
                found.count ? ", but has under " : "", reach_name_list_text(&found).message);
}

static reach_status choose(checkpoint *c, const object *saved, weights_home *home,
                           reach_error *error) {
    static const char *const usual[] = {"state_dict", "model", "model_state", "model_state_dict",
                                        "net"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        *home = follow(&c->pickle, saved, usual[i]);
        if (holds_weights(c, home->weights, false))
            return REACH_OK;
    }
    *home = (weights_home){.weights = saved, .parent = saved};
    if (holds_weights(c, saved, true))
        return REACH_OK;
    const search s = search_all(c, saved, NULL);
    if (s.found.count > 1)
        return FAIL(error, REACH_ERROR_UNSTATED, "it has weights under several keys: %s",
                    reach_name_list_text(&s.found).message);
    if (s.found.count)
        *home = s.first;
    return REACH_OK;
}

reach_status reach_checkpoint_search(checkpoint *c, const object *saved, weights_home *home,
                                     name_list *others, reach_error *error) {
    TRY(c->key ? choose_named(c, saved, home, error) : choose(c, saved, home, error));
    *others = search_all(c, saved, home->weights).found;
    return REACH_OK;
}
