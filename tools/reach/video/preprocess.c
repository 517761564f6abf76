#include "../outputs/outputs.h"

static reach_status run(invocation *call, reach_error *error) {
    reach_source *source;
    TRY(open_context(call, error));
    TRY(open_source(call, call->operands[0], &source, error));
    open_model model;
    reach_tensors *inputs = NULL;
    reach_status status = model_open(call, &model, error);
    model_close(&model);
    if (status == REACH_OK)
        status = option_clips(call, &model.info.clip, error);
    if (status == REACH_OK)
        status = reach_source_read(call->context, source, &model.info.clip, &inputs, NULL, error);
    if (status == REACH_OK)
        status = save_dump(inputs, option(call, "output"), error);
    reach_tensors_destroy(inputs);
    reach_source_close(source);
    return status;
}

const command preprocess_command = {
    "preprocess",
    "Write the tensors that a model would see for a video",
    "VIDEO --model FILE -o DUMP",
    "visit1.mp4 --model model.safetensors -o inputs.safetensors",
    .least_operands = 1,
    .most_operands = 1,
    .options = {OPTION_MODEL, OPTION_OUTPUT("DUMP", "the safetensors file to write", &dump_output),
                OPTION_CLIPS, OPTION_RATE, OPTIONS_COMPUTE},
    .run = run,
};
