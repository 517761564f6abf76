/* Untrained weights for the two-stream network, scaled so that activations keep their size. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "models/metadata.h"

typedef struct sizes {
    size_t frames, size, blocks[4], width, dim, heads, layers, hidden, mixer_hidden, adapter;
} sizes;

static const sizes paper_sizes = {100, 256, {3, 4, 6, 3}, 64, 768, 12, 3, 3072, 384, 64};
static const sizes small_sizes = {24, 64, {2, 1, 2, 1}, 8, 48, 4, 2, 96, 20, 12};
enum { CLASSES = 4 };

typedef struct seeder {
    reach_tensors *weights;
    uint64_t state;
    char scope[64];
    reach_status status;
    reach_error *error;
} seeder;

REACH_PRINTF(2, 3) static void set_scope(seeder *s, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->scope, sizeof s->scope, format, arguments);
    va_end(arguments);
}

/* Uniform within `spread` of `centre`, from the high bits of Knuth's linear congruential generator.
 */
static void fill(seeder *s, const char *name, const char *field, reach_shape shape, float centre,
                 float spread) {
    char key[160];
    snprintf(key, sizeof key, "%s%s%s", s->scope, name, field);
    float *values;
    if (s->status == REACH_OK)
        s->status = reach_tensors_allocate(s->weights, key, shape, &values, s->error);
    if (s->status != REACH_OK)
        return;
    uint64_t state = s->state;
    for (size_t i = 0, count = reach_shape_count(shape); i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        values[i] = centre + spread * 0x1p-31F * (float)(int32_t)(state >> 32);
    }
    s->state = state;
}

static void norm(seeder *s, const char *name, size_t size, float gain) {
    fill(s, name, ".weight", (reach_shape){1, {size}}, gain, gain / 4);
    fill(s, name, ".bias", (reach_shape){1, {size}}, 0, 0.2F);
}

static void conv_norm(seeder *s, const char *conv_name, const char *norm_name, size_t inputs,
                      size_t outputs, size_t kernel, float gain) {
    fill(s, conv_name, ".weight", (reach_shape){5, {outputs, inputs, kernel, kernel, kernel}}, 0,
         sqrtf(6.0F / (float)(inputs * kernel * kernel * kernel)));
    norm(s, norm_name, outputs, gain);
    fill(s, norm_name, ".running_mean", (reach_shape){1, {outputs}}, 0, 0.2F);
    fill(s, norm_name, ".running_var", (reach_shape){1, {outputs}}, 1, 0.25F);
}

static void matrix(seeder *s, const char *name, const char *weight, const char *bias, size_t inputs,
                   size_t outputs) {
    fill(s, name, weight, (reach_shape){2, {outputs, inputs}}, 0, sqrtf(3.0F / (float)inputs));
    fill(s, name, bias, (reach_shape){1, {outputs}}, 0, 0.2F);
}

static void linear(seeder *s, const char *name, size_t inputs, size_t outputs) {
    matrix(s, name, ".weight", ".bias", inputs, outputs);
}

static void mlp(seeder *s, const char *name, size_t dim, size_t hidden) {
    matrix(s, name, ".fc1.weight", ".fc1.bias", dim, hidden);
    matrix(s, name, ".fc2.weight", ".fc2.bias", hidden, dim);
}

static void attention(seeder *s, const char *name, size_t dim) {
    matrix(s, name, ".in_proj_weight", ".in_proj_bias", dim, 3 * dim);
    matrix(s, name, ".out_proj.weight", ".out_proj.bias", dim, dim);
}

static void two_norms(seeder *s, size_t dim) {
    norm(s, "norm1", dim, 1);
    norm(s, "norm2", dim, 1);
}

static size_t tokens(const sizes *z) {
    return divide_up(z->frames, 16);
}

static void stream(seeder *s, const char *name, const sizes *z) {
    size_t channels = z->width;
    set_scope(s, "%s.backbone.", name);
    conv_norm(s, "conv1", "bn1", 3, channels, 7, 1);
    for (size_t stage = 0; stage < 4; stage++)
        for (size_t block = 0, planes = z->width << stage; block < z->blocks[stage]; block++) {
            set_scope(s, "%s.backbone.layer%zu.%zu.", name, stage + 1, block);
            conv_norm(s, "conv1", "bn1", channels, planes, 1, 1);
            conv_norm(s, "conv2", "bn2", planes, planes, 3, 1);
            conv_norm(s, "conv3", "bn3", planes, 4 * planes, 1, 0.3F);
            if (!block)
                conv_norm(s, "downsample.0", "downsample.1", channels, 4 * planes, 1, 0.7F);
            channels = 4 * planes;
        }
    set_scope(s, "%s.", name);
    linear(s, "project", channels, z->dim);
    fill(s, "position", "", (reach_shape){2, {tokens(z), z->dim}}, 0, 1);
    for (size_t layer = 0; layer < z->layers; layer++) {
        set_scope(s, "%s.encoder.layers.%zu.", name, layer);
        attention(s, "self_attn", z->dim);
        linear(s, "linear1", z->dim, z->hidden);
        linear(s, "linear2", z->hidden, z->dim);
        two_norms(s, z->dim);
    }
}

static void network(seeder *s, const sizes *z) {
    linear(s, "classifier", z->dim, CLASSES);
    stream(s, "rgb", z);
    stream(s, "flow", z);
    set_scope(s, "mixer.");
    mlp(s, "modality", 2 * tokens(z), z->mixer_hidden);
    mlp(s, "feature", z->dim, z->hidden);
    two_norms(s, z->dim);
    set_scope(s, "cross.");
    attention(s, "attention", z->dim);
    mlp(s, "adapter1", z->dim, z->adapter);
    mlp(s, "feedforward", z->dim, z->hidden);
    mlp(s, "adapter2", z->dim, z->adapter);
    two_norms(s, z->dim);
}

static reach_status save(reach_tensors *weights, const sizes *z, const char *path,
                         reach_error *error) {
    reach_model_info info = reach_default_info(reach_architecture_named("two_stream"), weights);
    info.clip.frames = z->frames;
    info.clip.size = z->size;
    info.heads = z->heads;
    info.provenance = REACH_PROVENANCE_UNTRAINED;
    TRY(reach_set_trained_on(&info, "nothing", error));
    TRY(reach_write_metadata(&info, NULL, weights, error));
    return reach_tensors_save(weights, path, error);
}

reach_status reach_model_seed(reach_context *context, bool small, uint64_t seed, const char *path,
                              reach_error *error) {
    const sizes *z = small ? &small_sizes : &paper_sizes;
    seeder s = {.state = seed, .error = error};
    TRY(reach_tensors_create(context, &s.weights, error));
    network(&s, z);
    if (s.status == REACH_OK)
        s.status = save(s.weights, z, path, error);
    reach_tensors_destroy(s.weights);
    return s.status;
}
