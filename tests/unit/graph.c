/* Planning, running, and what a graph says of mistakes. */
#include <pthread.h>
#include <stdio.h>

#include "graph/plan.h"
#include "naive.h"
#include "support.h"

static reach_value matrix_input(reach_graph *g, size_t rows, size_t columns) {
    return reach_graph_input(g, "x", SHAPE(rows, columns), REACH_ROW_MAJOR);
}

static void expect_refusal(reach_graph *g, reach_value x, const char *words) {
    reach_plan *plan;
    reach_graph_output(g, x, REACH_ROW_MAJOR);
    FAILS(reach_plan_create(g, &plan, &error), words);
    ck_assert_ptr_null(plan);
    reach_graph_destroy(g);
}

/* Random wiring tries fusion and the arena's reuse of memory in ways that no real network does. */
START_TEST(any_wiring_keeps_its_values) {
    enum { VALUES = 30, SIZE = 20, OUTPUTS = 3 };
    start_trial(_i);
    const float *weight = add_weight("fc.weight", SHAPE(SIZE, SIZE));
    const reach_shape shape = SHAPE(SIZE, SIZE);
    const float *input = noise((size_t)SIZE * SIZE);
    reach_graph *g = new_graph();
    reach_value values[VALUES] = {matrix_input(g, SIZE, SIZE)};
    array expected[VALUES] = {array_of(shape, input)};
    for (size_t i = 1; i < VALUES; i++) {
        const size_t a = coin() ? i - 1 : pick(0, i - 1), b = pick(0, i - 1);
        const array x = naive_transpose(expected[a], 0, 0); /* a copy */
        switch (pick(0, 3)) {
        case 0:
            values[i] = reach_linear_no_bias(g, "fc", values[a]);
            expected[i] = naive_linear(x, weight, NULL, SIZE);
            break;
        case 1:
            values[i] = reach_add(g, values[a], values[b]);
            expected[i] = naive_add(x, expected[b]);
            break;
        case 2:
            values[i] = reach_relu(g, values[a]);
            expected[i] = naive_relu(x);
            break;
        default:
            values[i] = reach_transpose(g, values[a], 0, 1);
            expected[i] = naive_transpose(x, 0, 1);
        }
    }
    size_t chosen[OUTPUTS];
    float *outputs[OUTPUTS];
    for (size_t i = 0; i < OUTPUTS; i++) {
        chosen[i] = i ? pick(0, VALUES - 1) : VALUES - 1;
        outputs[i] = noise((size_t)SIZE * SIZE);
        reach_graph_output(g, values[chosen[i]], REACH_ROW_MAJOR);
    }
    reach_plan *plan;
    reach_run *run;
    OK(reach_plan_create(g, &plan, &error));
    OK(reach_run_create(context, plan, &run, &error));
    OK(reach_run_execute(run, &input, outputs, &error));
    for (size_t i = 0; i < OUTPUTS; i++)
        ck_assert_double_lt(relative_error(outputs[i], expected[chosen[i]].values, expected->count),
                            1e-5);
    reach_run_destroy(run);
    reach_plan_destroy(plan);
    reach_graph_destroy(g);
}
END_TEST

START_TEST(a_chain_needs_two_buffers) {
    add_weight("fc.weight", SHAPE(64, 64));
    reach_graph *g = new_graph();
    reach_value x = matrix_input(g, 100, 64);
    for (int i = 0; i < 20; i++)
        x = reach_softmax(g, reach_linear_no_bias(g, "fc", x));
    reach_graph_output(g, x, REACH_ROW_MAJOR);
    reach_plan *plan;
    OK(reach_plan_create(g, &plan, &error));
    ck_assert_uint_eq(plan->arena_floats, (size_t)2 * 100 * 64);
    reach_plan_destroy(plan);
    reach_graph_destroy(g);
}
END_TEST

START_TEST(all_missing_weights_are_named) {
    reach_graph *g = new_graph();
    expect_refusal(g, reach_mlp(g, "head", matrix_input(g, 2, 3)),
                   "head.fc1.weight, head.fc1.bias, head.fc2.weight, head.fc2.bias");
}
END_TEST

static void add_pair(const char *module, reach_shape shape) {
    char name[64];
    snprintf(name, sizeof name, "%sweight", module);
    add_weight(name, shape);
    snprintf(name, sizeof name, "%sbias", module);
    add_weight(name, SHAPE(shape.dims[0]));
}

static void add_encoder(void) {
    add_pair("e.layers.0.self_attn.in_proj_", SHAPE(12, 4));
    add_pair("e.layers.0.self_attn.out_proj.", SHAPE(4, 4));
    add_pair("e.layers.0.linear1.", SHAPE(4, 4));
    add_pair("e.layers.0.linear2.", SHAPE(4, 4));
    add_pair("e.layers.0.norm1.", SHAPE(4));
    add_pair("e.layers.0.norm2.", SHAPE(4));
    add_pair("e.norm.", SHAPE(4));
}

START_TEST(no_weight_of_a_layer_is_dropped) {
    static const char *const messages[] = {
        "unexpected weight: conv.bias",
        "unexpected weight: e.layers.0.linear1.bias",
        "unexpected weights: e.norm.weight, e.norm.bias",
        "unexpected weight: e.layers.0.self_attn.bias_k",
    };
    add_encoder();
    add_pair("conv.", SHAPE(4, 2, 1, 1, 1));
    if (_i == 3)
        add_weight("e.layers.0.self_attn.bias_k", SHAPE(1, 1, 4));
    reach_graph *g = new_graph();
    reach_value x =
        reach_graph_input(g, "x", _i ? SHAPE(1, 3, 4) : SHAPE(1, 2, 3, 3, 3), REACH_ROW_MAJOR);
    switch (_i) {
    case 0: x = reach_conv3d(g, "conv", x, NULL); break;
    case 1: x = reach_linear_no_bias(g, "e.layers.0.linear1", x); break;
    case 2: x = reach_encoder(g, "e", x, 2); break;
    default: x = reach_attention(g, "e.layers.0.self_attn", x, x, 2); break;
    }
    expect_refusal(g, x, messages[_i]);
}
END_TEST

START_TEST(a_later_layer_may_read_them_and_other_modules_are_left_alone) {
    add_encoder();
    add_weight("e2.weight", SHAPE(1));
    reach_graph *g = new_graph();
    const reach_value x = reach_graph_input(g, "x", SHAPE(1, 3, 4), REACH_ROW_MAJOR);
    reach_layer_norm(g, "e.norm", reach_encoder(g, "e", x, 2), 1e-5F);
    OK(reach_graph_check(g, &error));
    reach_graph_claim(g, "");
    FAILS(reach_graph_check(g, &error), "unexpected weight: e2.weight");
    reach_linear(g, "absent", x);
    ck_assert_int_eq(reach_graph_check(g, NULL), REACH_ERROR_NOT_FOUND);
    reach_graph_destroy(g);
}
END_TEST

START_TEST(direct_convolution_keeps_an_outlier_in_its_window) {
    const reach_shape shape = SHAPE(1, 32, 8, 16, 16);
    const reach_conv3d_params p = {.kernel = {3, 3, 3},
                                   .stride = {1, 1, 1},
                                   .padding = {1, 1, 1},
                                   .dilation = {1, 1, 1},
                                   .groups = 1};
    const float *weight = add_weight("conv.weight", SHAPE(32, 32, 3, 3, 3));
    float *input = noise(reach_shape_count(shape)), *output = noise(reach_shape_count(shape));
    input[(3 * 16 + 5) * 16 + 5] = _i ? 3e37F : 1e6F;
    reach_graph *g = new_graph();
    const reach_value x = reach_graph_input(g, "x", shape, REACH_ROW_MAJOR);
    reach_graph_output(g, reach_conv3d(g, "conv", x, &p), REACH_ROW_MAJOR);
    reach_plan *plan;
    reach_run *run;
    FAILS(reach_plan_create_with(
              g, &(reach_plan_options){.convolution = REACH_CONVOLUTION_DIRECT + 1}, &plan, &error),
          "no convolution algorithm");
    OK(reach_plan_create_with(g, &(reach_plan_options){.convolution = REACH_CONVOLUTION_DIRECT},
                              &plan, &error));
    OK(reach_run_create(context, plan, &run, &error));
    OK(reach_run_execute(run, (const float *[]){input}, &output, &error));
    const array y = naive_conv(array_of(shape, input), weight, NULL, 32, &p);
    size_t wrong = 0;
    for (size_t i = 0; i < y.count; i++)
        wrong += !(fabs(output[i] - y.values[i]) < 1e-4 * (1 + fabs(y.values[i])));
    ck_assert_uint_eq(wrong, 0);
    reach_run_destroy(run);
    reach_plan_destroy(plan);
    reach_graph_destroy(g);
}
END_TEST

START_TEST(bad_weights_are_named) {
    float *weight = add_weight("fc.weight", SHAPE(4, 5));
    reach_graph *g = new_graph();
    expect_refusal(g, reach_linear_no_bias(g, "fc", matrix_input(g, 2, 3)),
                   "fc.weight has the shape [4, 5], but must be [4, 3]");
    weight[19] = _i ? NAN : -INFINITY;
    g = new_graph();
    expect_refusal(g, reach_linear_no_bias(g, "fc", matrix_input(g, 2, 5)),
                   "fc.weight holds a NaN or an infinity");
}
END_TEST

START_TEST(bad_shapes_are_refused) {
    add_weight("conv.weight", SHAPE(4, 2, 3, 3, 3));
    static const char *const messages[] = {
        "must have five axes",
        "larger than the padded input",
        "out of range",
        "3 groups do not divide",
        "has no axis 2",
        "cannot add",
        "2 heads do not divide 3",
        "not of this graph",
        "no module 'absent'",
        "cannot have the shape",
    };
    reach_graph *g = new_graph();
    const reach_value flat = matrix_input(g, 2, 3);
    const reach_value tokens = reach_graph_input(g, "t", SHAPE(1, 2, 3), REACH_ROW_MAJOR);
    const reach_value clip = reach_graph_input(g, "v", SHAPE(1, 2, 2, 5, 5), REACH_ROW_MAJOR);
    reach_value x;
    switch (_i) {
    case 0: x = reach_conv3d(g, "conv", flat, NULL); break;
    case 1: x = reach_conv3d(g, "conv", clip, NULL); break;
    case 2: x = reach_conv3d(g, "conv", clip, &(reach_conv3d_params){.padding = {-1}}); break;
    case 3: x = reach_conv3d(g, "conv", clip, &(reach_conv3d_params){.groups = 3}); break;
    case 4: x = reach_mean(g, flat, 2); break;
    case 5: x = reach_add(g, clip, flat); break;
    case 6: x = reach_dot_attention(g, tokens, tokens, tokens, 2); break;
    case 7: x = reach_relu(g, (reach_value){99}); break;
    case 8: x = reach_graph_find(g, "absent"); break;
    default: x = matrix_input(g, (size_t)1 << 40, (size_t)1 << 40); break;
    }
    expect_refusal(g, reach_gelu(g, x), messages[_i]);
}
END_TEST

typedef struct guest {
    const reach_plan *plan;
    const float *input;
    float *output;
    reach_status status;
} guest;

static void *run_often(void *argument) {
    guest *g = argument;
    reach_run *run;
    g->status = reach_run_create(context, g->plan, &run, NULL);
    for (int i = 0; i < 10 && g->status == REACH_OK; i++)
        g->status = reach_run_execute(run, &g->input, &g->output, NULL);
    reach_run_destroy(run);
    return NULL;
}

START_TEST(threads_share_a_plan_and_a_context) {
    enum { GUESTS = 3, SIZE = 200 };
    const float *weight = add_weight("fc.weight", SHAPE(SIZE, SIZE));
    reach_graph *g = new_graph();
    const reach_value x = reach_linear_no_bias(g, "fc", matrix_input(g, SIZE, SIZE));
    reach_graph_output(g, reach_transpose(g, x, 0, 1), REACH_ROW_MAJOR);
    reach_plan *plan;
    OK(reach_plan_create(g, &plan, &error));
    reach_graph_destroy(g);
    guest guests[GUESTS];
    pthread_t threads[GUESTS];
    for (size_t i = 0; i < GUESTS; i++) {
        guests[i] =
            (guest){plan, noise((size_t)SIZE * SIZE), zeros((size_t)SIZE * SIZE, sizeof(float))};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_often, &guests[i]), 0);
    }
    for (size_t i = 0; i < GUESTS; i++) {
        pthread_join(threads[i], NULL);
        const array in = array_of(SHAPE(SIZE, SIZE), guests[i].input);
        const array y = naive_transpose(naive_linear(in, weight, NULL, SIZE), 0, 1);
        ck_assert_int_eq(guests[i].status, REACH_OK);
        ck_assert_double_lt(relative_error(guests[i].output, y.values, y.count), 1e-6);
    }
    reach_plan_destroy(plan);
}
END_TEST

void add_graph_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_wiring_keeps_its_values, 0, 60);
    tcase_add_test(tests, a_chain_needs_two_buffers);
    tcase_add_test(tests, all_missing_weights_are_named);
    tcase_add_loop_test(tests, no_weight_of_a_layer_is_dropped, 0, 4);
    tcase_add_test(tests, a_later_layer_may_read_them_and_other_modules_are_left_alone);
    tcase_add_loop_test(tests, direct_convolution_keeps_an_outlier_in_its_window, 0, 2);
    tcase_add_loop_test(tests, bad_weights_are_named, 0, 2);
    tcase_add_loop_test(tests, bad_shapes_are_refused, 0, 10);
    tcase_add_test(tests, threads_share_a_plan_and_a_context);
}
