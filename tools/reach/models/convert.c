#include "../outputs/outputs.h"

static reach_status read_colours(const invocation *call, const char *name, double values[3],
                                 const double **given, reach_error *error) {
    size_t count = 3;
    TRY(option_numbers(call, name, values, &count, error));
    if (count && count != 3)
        return USAGE_ERROR(error, "--%s takes three numbers: red, green and blue", name);
    *given = count ? values : NULL;
    return REACH_OK;
}

static reach_status run(invocation *call, reach_error *error) {
    const char *rules[MAX_GIVEN];
    reach_convert_options options;
    double mean[3], std[3];
    TRY(option_conversion(call, rules, &options, error));
    options.trained_on = option(call, "trained-on");
    options.provenance = option(call, "provenance");
    const bool clinical =
        reach_provenance_of(options.provenance, NULL) == REACH_PROVENANCE_CLINICAL;
    TRY(claim_output(option(call, "output"), clinical ? &clinical_model_output : &model_output,
                     error));
    TRY(read_colours(call, "mean", mean, &options.mean, error));
    TRY(read_colours(call, "std", std, &options.std, error));
    TRY(option_positive(call, "flow-bound", &options.flow_bound, error));
    TRY(open_context(call, error));
    reach_model_info info;
    const reach_status status = reach_model_convert(call->context, call->operands[0], &options,
                                                    option(call, "output"), &info, error);
    TRY(advise_conversion(status, &info, error));
    return print_report(call, model_json(&info), print_model, error);
}

const command convert_command = {
    "convert",
    "Make a model file from a torch.save or safetensors checkpoint",
    "CHECKPOINT -o MODEL",
    "checkpoint.pth -o model.safetensors --preset paper --provenance clinical "
    "--trained-on 'Ward 3, 2026'",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_OUTPUT("MODEL", "the model file to write", &deferred_output),
            OPTIONS_CONVERSION,
            {"mean", "R,G,B", "subtracted from colours of 0 to 1"},
            {"std", "R,G,B", "divides them"},
            {"flow-bound", "PIXELS", "the flow that becomes 1 (default: 20)"},
            {"trained-on", "TEXT", "shown beside every score (default: unknown)"},
            {"provenance", "NAME",
             "clinical, simulation, untrained or unknown; only clinical sets levels"},
            OPTION_JSON,
            OPTION_THREADS,
        },
    .run = run,
};
