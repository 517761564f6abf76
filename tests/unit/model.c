/* Model files, and the way from one to an assessment. */
#include <unistd.h>

#include "support.h"

static reach_assessment assess(const char *path) {
    reach_model *model;
    reach_assessment assessment;
    OK(reach_model_load(context, path, &model, &error));
    start_trial(1);
    for (size_t i = 0; i < 2; i++)
        add_weight(reach_plan_input_name(reach_model_plan(model), i),
                   reach_plan_input_shape(reach_model_plan(model), i));
    OK(reach_assess(context, model, weights, &assessment, &error));
    reach_model_destroy(model);
    return assessment;
}

START_TEST(threads_change_nothing_and_instruction_sets_little) {
    OK(reach_model_seed(context, true, 0, "model", &error));
    const reach_assessment first = assess("model");
    use_context(0, 7);
    ck_assert_mem_eq(assess("model").logits, first.logits, sizeof first.logits);
    for (size_t isa = 1; isa < 3; isa++) {
        use_context(isa, 2);
        const reach_assessment other = assess("model");
        ck_assert_double_lt(relative_error(other.logits, widen(first.logits, 4), 4), 1e-4);
    }
    double total = 0;
    for (size_t i = 0; i < 4; i++) {
        total += first.probabilities[i];
        ck_assert_double_eq_tol(log((double)first.probabilities[i] / first.probabilities[0]),
                                first.logits[i] - first.logits[0], 1e-5);
        ck_assert_float_le(first.logits[i], first.logits[first.score]);
    }
    ck_assert_double_eq_tol(total, 1, 1e-6);
}
END_TEST

/* Writes the small network's bare weights, with `name` replaced, added, or left out if NULL data.
 */
static void write_checkpoint(const char *name, reach_tensor tensor) {
    reach_tensors *seeded, *changed;
    OK(reach_model_seed(context, true, 0, "seeded", &error));
    OK(reach_tensors_load(context, "seeded", &seeded, &error));
    OK(reach_tensors_create(context, &changed, &error));
    const char *key;
    for (size_t i = 0; (key = reach_tensors_name(seeded, i)); i++)
        if (strcmp(key, name) != 0)
            OK(reach_tensors_add(changed, key, *reach_tensors_find(seeded, key), &error));
    if (tensor.data)
        OK(reach_tensors_add(changed, name, tensor, &error));
    OK(reach_tensors_save(changed, "checkpoint", &error));
    reach_tensors_destroy(changed);
    reach_tensors_destroy(seeded);
}

static const reach_convert_options small = {.frames = 24, .size = 64, .heads = 4};

START_TEST(settings_are_stored_and_never_guessed) {
    write_checkpoint("", (reach_tensor){0});
    reach_model *model;
    FAILS(reach_model_load(context, "checkpoint", &model, &error), "not a model file");
    ck_assert_int_eq(reach_model_load(context, "checkpoint", &model, NULL), REACH_ERROR_UNSTATED);
    reach_convert_options options = {.size = 64};
    FAILS(reach_model_convert(context, "checkpoint", &options, "model", NULL, &error),
          "cannot tell them: frames, heads");
    ck_assert_ptr_null(strstr(error.message, "--"));

    options = small;
    options.std = (double[]){0.1, 0.2, 0.3};
    options.flow_bound = 7.5;
    OK(reach_model_convert(context, "checkpoint", &options, "model", NULL, &error));
    OK(reach_model_load(context, "model", &model, &error));
    const reach_model_info *info = reach_model_describe(model);
    ck_assert_str_eq(info->trained_on, "unknown");
    ck_assert(info->clip.frames == 24 && info->clip.size == 64 && info->heads == 4);
    ck_assert(info->clip.mean[0] == 0.4345 && info->clip.std[2] == 0.3 &&
              info->clip.flow_bound == 7.5);
    reach_model_destroy(model);
}
END_TEST

START_TEST(bad_weights_make_no_model) {
    static const float values[] = {0, 0, 0, NAN};
    static const struct {
        const char *name;
        reach_tensor tensor;
        const char *message;
    } cases[] = {
        {"flow.backbone.layer2.0.conv2.weight",
         {{0}, NULL},
         "missing weight: flow.backbone.layer2.0.conv2.weight"},
        {"classifier.bias",
         {{1, {3}}, values},
         "classifier.bias has the shape [3], but must be [4]"},
        {"classifier.bias", {{1, {4}}, values}, "classifier.bias holds a NaN"},
        {"extra.weight", {{1, {3}}, values}, "unexpected weight: extra.weight"},
    };
    write_checkpoint(cases[_i].name, cases[_i].tensor);
    FAILS(reach_model_convert(context, "checkpoint", &small, "model", NULL, &error),
          cases[_i].message);
    ck_assert_int_ne(access("model", F_OK), 0);
}
END_TEST

static bool cancel_when_zero(void *user, const char *stage, double done) {
    (void)stage, (void)done;
    return --*(int *)user != 0;
}

START_TEST(progress_cancels_loading) {
    OK(reach_model_seed(context, true, 0, "model", &error));
    int calls_left = 3;
    reach_context *impatient;
    reach_model *model;
    OK(reach_context_create(&(reach_settings){.progress = cancel_when_zero, .user = &calls_left},
                            &impatient, &error));
    ck_assert_int_eq(reach_model_load(impatient, "model", &model, &error), REACH_ERROR_CANCELLED);
    ck_assert(!model && !calls_left);
    reach_context_destroy(impatient);
}
END_TEST

START_TEST(no_text_makes_weights_clinical) {
    static const struct {
        const char *name, *trained_on;
        reach_provenance wanted;
    } cases[] = {
        {NULL, "nothing", REACH_PROVENANCE_UNTRAINED},
        {NULL, "simulation only: 40 simulated reaches", REACH_PROVENANCE_SIMULATION},
        {NULL, "Ward 3 (12 of the videos are simulated)", REACH_PROVENANCE_SIMULATION},
        {NULL, "random weights", REACH_PROVENANCE_UNKNOWN},
        {NULL, "clinical", REACH_PROVENANCE_UNKNOWN},
        {NULL, "Ward 3, where nothing was simulated", REACH_PROVENANCE_UNKNOWN},
        {NULL, NULL, REACH_PROVENANCE_UNKNOWN},
        {"clinical", "Ward 3; 4 of unknown side", REACH_PROVENANCE_CLINICAL},
        {"untrained", "Ward 3", REACH_PROVENANCE_UNTRAINED},
        {"certified", "nothing", REACH_PROVENANCE_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const reach_provenance found = reach_provenance_of(cases[i].name, cases[i].trained_on);
        ck_assert_int_eq(found, cases[i].wanted);
        ck_assert(!reach_provenance_caution(found) == (found == REACH_PROVENANCE_CLINICAL));
        ck_assert_ptr_nonnull(reach_score_caution(cases[i].trained_on));
    }
}
END_TEST

void add_model_tests(TCase *tests) {
    tcase_add_test(tests, no_text_makes_weights_clinical);
    tcase_add_test(tests, threads_change_nothing_and_instruction_sets_little);
    tcase_add_test(tests, settings_are_stored_and_never_guessed);
    tcase_add_loop_test(tests, bad_weights_make_no_model, 0, 4);
    tcase_add_test(tests, progress_cancels_loading);
}
