#include <stdint.h>

#include "../outputs/outputs.h"

static reach_status run(invocation *call, reach_error *error) {
    size_t seed = 0;
    TRY(option_whole(call, "seed", 0, UINT32_MAX, &seed, error));
    TRY(open_context(call, error));
    return reach_model_seed(call->context, option(call, "small"), seed, option(call, "output"),
                            error);
}

const command seed_command = {
    "seed",
    "Write a model of untrained weights, for trials and timing",
    "-o MODEL",
    "--small -o untrained.safetensors",
    .options = {OPTION_OUTPUT("MODEL", "the model file to write", &untrained_model_output),
                {"small", NULL, "a network of 3 MB, not the paper's 600 MB"},
                {"seed", "N", "the seed of the weights (default: 0)"}},
    .run = run,
};
