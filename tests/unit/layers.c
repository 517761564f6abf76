/* The public layers on random shapes, in every instruction set, against their definitions. */
#include "naive.h"
#include "support.h"

/* A value of the graph, with what it should be. */
typedef struct twin {
    reach_value value;
    array expected;
} twin;

static reach_graph *g;
static const float *inputs[3];
static size_t input_count;

static void begin(int trial) {
    start_trial(trial);
    use_context(trial, 3);
    input_count = 0;
}

/* The first input starts the graph, so the weights come before it. */
static twin input(reach_shape shape) {
    g = input_count ? g : new_graph();
    inputs[input_count] = noise(reach_shape_count(shape));
    return (twin){reach_graph_input(g, "x", shape, REACH_ROW_MAJOR),
                  array_of(shape, inputs[input_count++])};
}

static size_t expect(reach_value value, array expected) {
    size_t steps;
    ck_assert(reach_shape_equal(reach_graph_shape(g, value), expected.shape));
    const float *found = evaluate(g, value, inputs, &steps);
    ck_assert_double_lt(relative_error(found, expected.values, expected.count), 2e-5);
    return steps;
}

static reach_shape random_shape(int rank, size_t least, size_t most) {
    reach_shape shape = {rank, {0}};
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = pick(least, most);
    return shape;
}

typedef struct batch_norm {
    float *gamma, *beta, *mean, *variance;
} batch_norm;

static batch_norm add_batch_norm(size_t channels) {
    batch_norm n;
    n.gamma = add_weight("bn.weight", SHAPE(channels));
    n.beta = add_weight("bn.bias", SHAPE(channels));
    n.mean = add_weight("bn.running_mean", SHAPE(channels));
    n.variance = add_weight("bn.running_var", SHAPE(channels));
    for (size_t i = 0; i < channels; i++)
        n.variance[i] += 1.1F;
    return n;
}

static twin normalise(twin x, batch_norm n) {
    const array a = x.expected;
    for (size_t i = 0; i < a.count; i++) {
        const size_t c = i / reach_shape_span(a.shape, 2, 5) % a.shape.dims[1];
        a.values[i] =
            (a.values[i] - n.mean[c]) / sqrt(n.variance[c] + 1e-3) * n.gamma[c] + n.beta[c];
    }
    return (twin){reach_batch_norm3d(g, "bn", x.value, 1e-3F), a};
}

START_TEST(a_residual_block_is_one_step) {
    begin(_i);
    const size_t channels = 2 * pick(1, 20), groups = pick(1, 2);
    const reach_conv3d_params p = {{3, 3, 3}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}, (int)groups, true};
    const float *weight = add_weight("conv.weight", SHAPE(channels, channels / groups, 3, 3, 3));
    const float *bias = add_weight("conv.bias", SHAPE(channels));
    const batch_norm norm = add_batch_norm(channels);
    reach_shape shape = random_shape(5, 1, 10);
    shape.dims[0] = 2;
    shape.dims[1] = channels;
    const twin x = input(shape);
    const twin y = normalise((twin){reach_conv3d(g, "conv", x.value, &p),
                                    naive_conv(x.expected, weight, bias, channels, &p)},
                             norm);
    const size_t steps = expect(reach_relu(g, reach_add(g, y.value, x.value)),
                                naive_relu(naive_add(y.expected, x.expected)));
    ck_assert_uint_eq(steps, 3); /* with a change of layout on each side */
}
END_TEST

START_TEST(a_stem_pools_its_output) {
    begin(_i);
    const size_t channels = pick(2, 3), width = pick(8, 64);
    const reach_conv3d_params p = {{7, 7, 7}, {1, 2, 2}, {3, 3, 3}, {1, 1, 1}, 1};
    const reach_pool3d_params pool = {{3, 3, 3}, {2, 2, 2}, {1, 1, 1}};
    const float *weight = add_weight("conv.weight", SHAPE(width, channels, 7, 7, 7));
    const batch_norm norm = add_batch_norm(width);
    const twin x = input(SHAPE(1, channels, 9, 21, 30 + (size_t)_i));
    const twin y = normalise((twin){reach_conv3d(g, "conv", x.value, &p),
                                    naive_conv(x.expected, weight, NULL, width, &p)},
                             norm);
    expect(reach_max_pool3d(g, "pool", reach_relu(g, y.value), &pool),
           naive_pool(naive_relu(y.expected), &pool, false));
}
END_TEST

START_TEST(a_batch_norm_stands_alone) {
    begin(_i);
    const reach_shape shape = random_shape(5, 1, 9);
    const batch_norm norm = add_batch_norm(shape.dims[1]);
    const twin y = normalise(input(shape), norm);
    expect(reach_gelu(g, y.value), naive_gelu(y.expected));
}
END_TEST

START_TEST(pools_take_any_window) {
    begin(_i);
    reach_shape shape = random_shape(5, 4, 9);
    shape.dims[0] = pick(1, 2);
    shape.dims[1] = pick(1, 300);
    reach_pool3d_params p;
    for (int axis = 0; axis < 3; axis++) {
        p.kernel[axis] = (int)pick(1, 4);
        p.stride[axis] = (int)pick(1, 3);
        p.padding[axis] = (int)pick(0, p.kernel[axis] / 2);
    }
    const bool average = coin();
    const twin x = input(shape);
    expect((average ? reach_avg_pool3d : reach_max_pool3d)(g, NULL, x.value, &p),
           naive_pool(x.expected, &p, average));
}
END_TEST

/* Alone, and fused into a stem, where the pool merges tile after tile. */
START_TEST(a_max_pool_keeps_a_nan) {
    begin(_i);
    const bool stem = _i >= 3;
    const reach_conv3d_params p = {.stride = {1, 2, 2}, .padding = {3, 3, 3}};
    const reach_pool3d_params pool = {
        .kernel = {3, 3, 3}, .stride = {2, 2, 2}, .padding = {1, 1, 1}};
    add_weight("conv.weight", SHAPE(64, 3, 7, 7, 7));
    reach_value x = input(SHAPE(1, 3, 8, 32, 32)).value;
    ((float *)inputs[0])[(3 * 32 + 15) * 32 + 15] = NAN;
    if (stem)
        x = reach_relu(g, reach_conv3d(g, "conv", x, &p));
    const float *y = evaluate(g, reach_max_pool3d(g, NULL, x, &pool), inputs, NULL);
    const size_t side = stem ? 8 : 16,
                 first = stem ? 3 : 7; /* two windows along each axis hold it */
    for (size_t i = 0; i < 8; i++)
        ck_assert_float_nan(y[((1 + i / 4) * side + first + i / 2 % 2) * side + first + i % 2]);
    ck_assert_float_finite(y[4 * side * side - 1]);
}
END_TEST

START_TEST(a_mean_of_millions_is_accurate) {
    begin(_i);
    const twin x = input(SHAPE(1, 1, 16, 300, 300));
    for (size_t i = 0; i < x.expected.count; i++)
        ((float *)inputs[0])[i] = 0.7F;
    expect(reach_avg_pool3d(g, NULL, x.value, NULL), array_of(SHAPE(1, 1, 1, 1, 1), inputs[0]));
}
END_TEST

START_TEST(rows_are_projected_and_normalised) {
    begin(_i);
    reach_shape shape = random_shape((int)pick(1, 4), 1, 7);
    const size_t in = shape.dims[shape.rank - 1] = pick(1, 600), out = pick(2, 200);
    const bool biased = coin();
    const float *weight = add_weight("fc.weight", SHAPE(out, in));
    const float *bias = biased ? add_weight("fc.bias", SHAPE(out)) : NULL;
    const float *gamma = add_weight("ln.weight", SHAPE(out)),
                *beta = add_weight("ln.bias", SHAPE(out));
    const float *offset = add_weight("offset", SHAPE(out));
    twin x = input(shape);
    x.value = (biased ? reach_linear : reach_linear_no_bias)(g, "fc", x.value);
    x.value = reach_add(g, reach_gelu(g, x.value), reach_constant(g, "offset"));
    x.expected = naive_gelu(naive_linear(x.expected, weight, bias, out));
    naive_add(x.expected, array_of(SHAPE(out), offset));
    expect(reach_softmax(g, reach_layer_norm(g, "ln", x.value, 1e-5F)),
           naive_softmax(naive_layer_norm(x.expected, gamma, beta)));
}
END_TEST

START_TEST(attention_reads_its_context) {
    begin(_i);
    const size_t batch = pick(1, 2), heads = pick(1, 3), dim = heads * pick(1, 70 / heads);
    float *weight = add_weight("a.in_proj_weight", SHAPE(3 * dim, dim));
    const float *bias = add_weight("a.in_proj_bias", SHAPE(3 * dim));
    const float *out_weight = add_weight("a.out_proj.weight", SHAPE(dim, dim));
    const float *out_bias = add_weight("a.out_proj.bias", SHAPE(dim));
    const size_t queries = pick(1, 220), keys = pick(1, 100);
    const twin x = input(SHAPE(batch, queries, dim));
    const twin other = _i % 2 ? x : input(SHAPE(batch, keys, dim));
    array parts[3];
    for (size_t i = 0; i < 3; i++)
        parts[i] =
            naive_linear((i ? other : x).expected, weight + i * dim * dim, bias + i * dim, dim);
    expect(reach_attention(g, "a", x.value, other.value, (int)heads),
           naive_linear(naive_attention(parts[0], parts[1], parts[2], heads), out_weight, out_bias,
                        dim));
}
END_TEST

/* Half of the trials start from a channels-last value. */
static twin input_of_any_layout(reach_shape shape) {
    twin x = input(shape);
    if (shape.rank == 5 && coin())
        x.value = reach_max_pool3d(g, NULL, x.value, &(reach_pool3d_params){{1, 1, 1}});
    return x;
}

START_TEST(axes_are_transposed_and_flattened) {
    begin(_i);
    const int rank = _i % 2 ? 5 : (int)pick(1, 4), axis = (int)pick(0, rank - 1);
    const int other = (int)pick(0, rank - 1);
    const twin x = input_of_any_layout(random_shape(rank, 1, rank > 2 ? 9 : 300));
    array y = naive_transpose(x.expected, axis, other);
    y.shape.dims[axis] = reach_shape_span(y.shape, axis, rank);
    y.shape.rank = axis + 1;
    expect(reach_flatten(g, reach_transpose(g, x.value, axis, other - rank), axis), y);
}
END_TEST

START_TEST(an_axis_is_joined_and_averaged) {
    begin(_i);
    const int rank = _i % 2 ? 5 : (int)pick(2, 4), axis = (int)pick(0, rank - 1);
    reach_shape shape = random_shape(rank, 1, 7);
    const twin x = input_of_any_layout(shape);
    shape.dims[axis] = pick(1, 7);
    const twin y = input_of_any_layout(shape);
    const size_t inner = reach_shape_span(shape, axis + 1, rank);
    const size_t sizes[] = {x.expected.shape.dims[axis], shape.dims[axis]};
    const reach_value joined = reach_concat(g, x.value, y.value, axis);

    shape.dims[axis] += sizes[0];
    array whole = array_of(shape, noise(reach_shape_count(shape)));
    shape.rank--;
    memmove(shape.dims + axis, shape.dims + axis + 1, (shape.rank - axis) * sizeof(size_t));
    const array mean = array_of(shape, zeros(reach_shape_count(shape), sizeof(float)));
    for (size_t i = 0, taken[2] = {0}; i < whole.count; i++) {
        const size_t line = i / inner, total = sizes[0] + sizes[1], side = line % total >= sizes[0];
        whole.values[i] = (side ? y : x).expected.values[taken[side]++];
        mean.values[line / total * inner + i % inner] += whole.values[i] / (double)total;
    }
    if (_i % 4 < 2)
        expect(joined, whole);
    else
        expect(reach_mean(g, joined, axis), mean);
}
END_TEST

void add_layer_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_residual_block_is_one_step, 0, 12);
    tcase_add_loop_test(tests, a_stem_pools_its_output, 0, 6);
    tcase_add_loop_test(tests, a_batch_norm_stands_alone, 0, 6);
    tcase_add_loop_test(tests, pools_take_any_window, 0, 18);
    tcase_add_loop_test(tests, a_max_pool_keeps_a_nan, 0, 6);
    tcase_add_loop_test(tests, a_mean_of_millions_is_accurate, 0, 3);
    tcase_add_loop_test(tests, rows_are_projected_and_normalised, 0, 18);
    tcase_add_loop_test(tests, attention_reads_its_context, 0, 18);
    tcase_add_loop_test(tests, axes_are_transposed_and_flattened, 0, 36);
    tcase_add_loop_test(tests, an_axis_is_joined_and_averaged, 0, 36);
}
