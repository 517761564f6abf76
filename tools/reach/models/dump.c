#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "../outputs/outputs.h"
#include "taps.h"

/* The end of each block, and of the network. */
static const char default_taps[] =
    "@(?(@(rgb|flow).backbone.)@(stem|maxpool|layer[0-9])|avgpool|fc"
    "|@(rgb|flow).@(project|encoder.layers.+([0-9]))"
    "|mixer|mixer.modality|cross|cross.attention|cross.adapter[0-9]|classifier|" REACH_DUMP_OUTPUT
    ")";

typedef struct dump {
    open_model model;
    reach_tensors *inputs, *outputs;
    tap_session session;
    float **values; /* of each tap, in `outputs` */
} dump;

static reach_status choose_taps(const invocation *call, dump *d, reach_error *error) {
    const char *patterns[MAX_GIVEN] = {default_taps};
    const size_t given = option_all(call, "tap", patterns);
    bool matched[MAX_GIVEN] = {false};
    tap_session *s = &d->session;
    size_t kept = 0;
    for (size_t i = 0; i < s->count; i++) {
        bool wanted = false;
        for (size_t p = 0; p == 0 || p < given; p++)
            if (fnmatch(patterns[p], s->taps[i].name, FNM_EXTMATCH) == 0)
                wanted = matched[p] = true;
        if (!wanted)
            continue;
        TRY(reach_tensors_allocate(d->outputs, s->taps[i].name, s->taps[i].shape, &d->values[kept],
                                   error));
        s->taps[kept++] = s->taps[i];
    }
    s->count = kept;
    for (size_t p = 0; p < given; p++)
        if (!matched[p])
            return USAGE_ERROR(error, "the model has no module '%s'", patterns[p]);
    return REACH_OK;
}

static void keep_tap(void *user, const tap *t, size_t sample, const float *values,
                     const float *perturbed) {
    (void)perturbed;
    const dump *d = user;
    memcpy(d->values[t - d->session.taps] + sample * t->sample_floats, values,
           t->sample_floats * sizeof *values);
}

static reach_status write_dump(const invocation *call, dump *d, reach_error *error) {
    TRY(model_open(call, &d->model, error));
    TRY(reach_tensors_load(call->context, call->operands[0], &d->inputs, error));
    TRY(reach_tensors_create(call->context, &d->outputs, error));
    const char *name;
    for (size_t i = 0; (name = reach_tensors_name(d->inputs, i)); i++)
        if (fnmatch("input.*", name, 0) == 0)
            TRY(reach_tensors_add(d->outputs, name, *reach_tensors_find(d->inputs, name), error));
    d->session = (tap_session){.call = call, .graph = d->model.graph, .inputs = d->inputs};
    TRY(list_taps(&d->session, error));
    if (!(d->values = calloc(d->session.count, sizeof *d->values)))
        return OUT_OF_MEMORY(error);
    TRY(choose_taps(call, d, error));
    TRY(run_taps(&d->session, &(tap_visitor){.visit = keep_tap, .user = d}, error));
    return save_dump(d->outputs, option(call, "output"), error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    dump d = {0};
    const reach_status status = write_dump(call, &d, error);
    free(d.values);
    close_taps(&d.session);
    reach_tensors_destroy(d.outputs);
    reach_tensors_destroy(d.inputs);
    model_close(&d.model);
    return status;
}

const command dump_command = {
    "dump",
    "Write the outputs of a model's modules for given inputs",
    "--model FILE INPUTS -o DUMP",
    "--model model.safetensors inputs.safetensors -o taps.safetensors --tap 'rgb.*.layer?'",
    .least_operands = 1,
    .most_operands = 1,
    .options = {OPTION_MODEL,
                OPTION_OUTPUT("DUMP", "the safetensors file to write", &dump_output),
                {"tap", "PATTERN",
                 "module paths to write; repeatable (default: blocks and output)"},
                OPTIONS_COMPUTE},
    .run = run,
};
