/* Looks at the outputs of a model's modules, for `dump` and `verify`. */
#ifndef REACH_CLI_TAPS_H
#define REACH_CLI_TAPS_H

#include "../cli.h"

typedef struct tap {
    const char *name;
    reach_value value;
    reach_shape shape; /* with the batch of the inputs */
    size_t sample_floats;
    const float *feed; /* if set, later layers get these values in place of the module's own */
    bool unfused;      /* set by `run_taps`: the model's own plan never holds this value */
    void *user;
} tap;

/* A tap for each module, in the order of execution; NULL if memory runs out. Callers remove those
 * that they do not want, and free the rest. */
tap *list_taps(reach_graph *graph, const reach_tensors *inputs, size_t *count);

typedef void tap_visitor(const tap *seen, size_t sample, const float *values);

/* Runs the very plan that `assess` runs, and visits each tap that it holds. A second plan, fused
 * less, gives any others. The inputs are those of the command's operand. */
reach_status run_taps(const invocation *call, reach_graph *graph, const reach_tensors *inputs,
                      tap *taps, size_t count, tap_visitor *visit, reach_error *error);

#endif
