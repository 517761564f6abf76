#include "../measures/measures.h"

/* A model that scores reaches sees each repetition, unless it is to see all, as a classifier does.
 */
static reach_status read_inputs(const invocation *call, reach_source *source,
                                const reach_model_info *info, reach_tensors **inputs,
                                const char **withheld, reach_error *error) {
    reach_selection selection;
    TRY(option_selection(call, &selection, error));
    if (!info->assesses && (option(call, "task") || selection.from_s || selection.to_s))
        return USAGE_ERROR(error, "--task, --from and --to are for a model that scores reaches");
    if (!info->assesses || (option(call, "whole") && !selection.from_s && !selection.to_s))
        return reach_source_read(call->context, source, &info->clip, inputs, NULL, error);
    reach_motion motion;
    TRY(reach_source_cut(call->context, source, &info->clip, selection, inputs, &motion, error));
    *withheld = reach_score_withheld(&motion);
    reach_motion_free(call->context, &motion);
    return *withheld ? reach_tensors_set_text(*inputs, "withheld", *withheld, error) : REACH_OK;
}

static void print_text(const json_t *report) {
    if (text_at(report, "withheld"))
        printf("No reach was found, so the inputs span the whole video. %s\n",
               text_at(report, "withheld"));
}

static reach_status run(invocation *call, reach_error *error) {
    reach_source *source;
    TRY(open_context(call, error));
    TRY(open_source(call, call->operands[0], &source, error));
    open_model model;
    reach_tensors *inputs = NULL;
    const char *withheld = NULL;
    reach_status status = model_open(call, &model, error);
    model_close(&model);
    if (status == REACH_OK)
        status = option_clips(call, &model.info.clip, error);
    if (status == REACH_OK)
        status = read_inputs(call, source, &model.info, &inputs, &withheld, error);
    if (status == REACH_OK)
        status = save_dump(inputs, option(call, "output"), error);
    if (status == REACH_OK)
        status =
            print_report(call,
                         json_pack("{s:I, s:s?}", "samples",
                                   (json_int_t)reach_model_samples(inputs), "withheld", withheld),
                         print_text, error);
    reach_tensors_destroy(inputs);
    reach_source_close(source);
    return status;
}

const command preprocess_command = {
    .name = "preprocess",
    .summary = "Write the tensors that a model would see for a video, a sample a repetition",
    .usage = "VIDEO --model FILE -o DUMP",
    .example = "visit1.mp4 --model model.safetensors -o inputs.safetensors",
    .least_operands = 1,
    .most_operands = 1,
    .options = {OPTION_MODEL, OPTION_OUTPUT("DUMP", "the safetensors file to write", &dump_output),
                OPTIONS_SELECTION, OPTION_CLIPS, OPTION_RATE, OPTION_JSON, OPTIONS_COMPUTE},
    .run = run,
};
