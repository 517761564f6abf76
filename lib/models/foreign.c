#include "models/foreign.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static const struct {
    const char *keys, *name;
} families[] = {
    {"conv1_s.weight", "Hara's R(2+1)D"},
    {"features.denseblock1.*", "a DenseNet"},
    {"features.[0-9].conv.*", "a MobileNet"},
    {"features.[0-9].block.*", "a MobileNet or an EfficientNet"},
    {"blocks.[0-9].res_blocks.*", "a PyTorchVideo network"},
    {"mixed_3b.*", "I3D"},
    {"patch_embed.*", "a vision Transformer"},
};

reach_status reach_check_family(const reach_tensors *weights, reach_error *error) {
    const char *flat = NULL;
    bool has_volumes = false;
    for (size_t i = 0; i < weights->entries.count; i++) {
        const named_tensor *entry = &weights->entries.items[i];
        for (size_t f = 0; f < COUNT_OF(families); f++)
            if (matches(families[f].keys, entry->name))
                return FAIL(error, REACH_ERROR_DATA,
                            "keys such as '%.200s' are those of %s, which is not supported",
                            entry->name, families[f].name);
        has_volumes |= entry->tensor.shape.rank == 5;
        if (!flat && entry->tensor.shape.rank == 4)
            flat = entry->name;
    }
    return flat && !has_volumes
               ? FAIL(error, REACH_ERROR_DATA,
                      "it is a network for still images, with 2D convolutions such as '%.200s'; "
                      "only 3D ones are supported",
                      flat)
               : REACH_OK;
}

/* Choices that leave no trace in the weights. The first row whose name matches decides. */
static const struct {
    const char *part; /* of the network, anywhere in the setting's path */
    const char *names, *values, *ours;
} fixed_settings[] = {
    {"*", "?(*_)@(norm_first|pre?(_)@(?(layer?(_))norm|ln)|norm?(alize)_before)", "0|false|no",
     "a norm after each sublayer"},
    {"*", "?(*_)@(post_norm|postnorm|post_ln)", "1|true|yes", "a norm after each sublayer"},
    {"*", "?(*_)norm?(_position|_order|_style|_type)", "!(pre*|before|rms*|group*|instance*)",
     "batch norms, and a layer norm after each sublayer"},
    {"@(*@(mixer|cross|adapter)*|!(*encoder*|*transformer*)mlp*)",
     "?(*_)@(activation|act)?(_fn|_function|_layer|_type)", "?(*.)gelu?([(][)])",
     "GELU in its mixer, adapters and cross block"},
    {"*",
     "?(!(final|last|out|output|use)_)@(activation|act|nonlinearity)?(_fn|_function|_layer|_type)",
     "?(*.)relu?([(]*)", "ReLU in its backbone and encoder"},
    {"!(*mixer*|*cross*|*adapter*)", "?(*_)gelu", "0|false|no", "ReLU in its backbone and encoder"},
    {"*", "?(*_)causal?(_mask|_attention)", "0|false|no", "attention to all tokens"},
    {"*", "?(*_)@(channel|colo?(u)r)_@(order|space|format)", "!(bgr*|yuv*)",
     "its colours in RGB order"},
    {"*", "?(*_)@(*norm|ln|bn)_@(eps|epsilon)", "1e-@(05|5)", "an epsilon of 1e-5 in its norms"},
    {"*", "?(global_|token_)@(pool|pooling)?(_type|_mode)", "!(max*|cls*|token|first|last|att*)",
     "a mean before its classifier"},
    {"*", "no_max_pool", "0|false|no", "a max pool after its stem"},
    {"*", "conv1_t_stride", "1", "a stem with no stride in time"},
};

/* Our settings, and what others call them. */
static const struct {
    const char *key, *names;
} synonyms[] = {
    {"frames", "?(n_|num_|clip_)frames|sample_duration|clip_len?(gth)|frames_per_clip"},
    {"size", "size|@(sample|img|image|crop|input|frame)_size|resolution"},
    {"heads", "?(n|n_|num_)?(attention_)head?(s)"},
    {"mean", "?(image_|img_|pixel_|rgb_|norm_)mean"},
    {"std", "?(image_|img_|pixel_|rgb_|norm_)std"},
    {"flow_bound", "flow_@(bound|clip)"},
};

typedef struct review {
    const json_t *stated, *chosen;
    name_list *unused;
    char path[REACH_MAX_NAME];
} review;

static bool is_any_of(const char *alternatives, const char *text) {
    char pattern[128];
    snprintf(pattern, sizeof pattern, "@(%s)", alternatives);
    return matches(pattern, text);
}

typedef struct value_text {
    char text[80];
} value_text;

static value_text text_of(const json_t *value) {
    value_text made = {""};
    if (json_is_string(value))
        snprintf(made.text, sizeof made.text, "%s", json_string_value(value));
    else if (json_dumpb(value, made.text, sizeof made.text - 1,
                        JSON_ENCODE_ANY | JSON_REAL_PRECISION(6)) >= sizeof made.text)
        return (value_text){"[...]"};
    return made;
}

static bool is_numeric(const json_t *value) {
    return json_is_number(json_is_array(value) ? json_array_get(value, 0) : value);
}

/* One number stands for a list of the same, as 112 does for a size of [112, 112]. */
static double number_at(const json_t *value, size_t index) {
    return json_number_value(json_is_array(value) ? json_array_get(value, index) : value);
}

static bool same_numbers(const json_t *a, const json_t *b) {
    for (size_t i = 0; i == 0 || i < max_size(json_array_size(a), json_array_size(b)); i++)
        if (!(fabs(number_at(a, i) - number_at(b, i)) <= 1e-4 * fabs(number_at(b, i))))
            return false;
    return true;
}

/* The last name of a path, as `norm_first` even if it is `normFirst` or `norm-first`. */
static void snake_case(const char *path, char name[2 * REACH_MAX_NAME]) {
    const char *dot = strrchr(path, '.');
    for (const char *c = dot ? dot + 1 : path; *c; c++) {
        *name++ = (char)(*c == '-' || *c == ' ' ? '_' : *c);
        if (islower((unsigned char)c[0]) && isupper((unsigned char)c[1]))
            *name++ = '_';
    }
    *name = '\0';
}

static reach_status check_setting(review *r, const json_t *value, reach_error *error) {
    char name[2 * REACH_MAX_NAME];
    snake_case(r->path, name);
    for (size_t i = 0; !json_is_null(value) && i < COUNT_OF(fixed_settings); i++)
        if (matches(fixed_settings[i].names, name) && matches(fixed_settings[i].part, r->path))
            return is_any_of(fixed_settings[i].values, text_of(value).text)
                       ? REACH_OK
                       : FAIL(error, REACH_ERROR_DATA,
                              "it has %.200s = %s, which is not supported: the network here has %s",
                              r->path, text_of(value).text, fixed_settings[i].ours);
    for (size_t i = 0; is_numeric(value) && i < COUNT_OF(synonyms); i++) {
        const char *key = synonyms[i].key;
        const json_t *ours = json_object_get(r->chosen, key);
        if (number_at(ours, 0) == 0 /* this network has no such setting */ ||
            !is_any_of(synonyms[i].names, name))
            continue;
        if (same_numbers(value, ours))
            return REACH_OK;
        if (!json_object_get(r->stated, key))
            return FAIL(error, REACH_ERROR_UNSTATED,
                        "it has %.200s = %s, but '%s' is not stated, and would be %s", r->path,
                        text_of(value).text, key, text_of(ours).text);
    }
    reach_list_name(r->unused, r->path);
    return REACH_OK;
}

/* `r->path` holds the `length` bytes of the path to `settings`. */
// NOLINTNEXTLINE(misc-no-recursion): each level makes the path longer, and that has a limit
static reach_status check_object(review *r, const json_t *settings, size_t length,
                                 reach_error *error) {
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)settings, key, value) {
        snprintf(r->path + length, sizeof r->path - length, "%s", key);
        const size_t end = strlen(r->path);
        const bool is_list = json_is_object(json_array_get(value, 0)); /* a dict for each layer */
        if ((!json_is_object(value) && !is_list) || end + 2 >= sizeof r->path) {
            TRY(check_setting(r, value, error));
            continue;
        }
        r->path[end] = '.';
        for (size_t i = 0; i == 0 || i < json_array_size(value); i++)
            TRY(check_object(r, is_list ? json_array_get(value, i) : value, end + 1, error));
    }
    return REACH_OK;
}

reach_status reach_check_foreign_settings(const json_t *settings, const json_t *stated,
                                          const json_t *chosen, name_list *unused,
                                          reach_error *error) {
    return check_object(&(review){.stated = stated, .chosen = chosen, .unused = unused}, settings,
                        0, error);
}
