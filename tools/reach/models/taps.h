/* Looks at the outputs of a model's modules, for `dump` and `verify`. */
#ifndef REACH_CLI_TAPS_H
#define REACH_CLI_TAPS_H

#include "../cli.h"

typedef struct tap {
    const char *name;
    reach_value value;
    reach_shape shape; /* with the batch of the inputs */
    size_t sample_floats;
    const reach_tensor *reference; /* of the same shape, or NULL */
    bool unfused; /* set by `run_taps`: the model's own plan never holds this value */
} tap;

/* Start from zeros, with the first three fields set. Close it even after a failure. */
typedef struct tap_session {
    const invocation *call; /* its operand names the inputs */
    reach_graph *graph;
    const reach_tensors *inputs;
    tap *taps;
    size_t count;
    /* The very plan that `assess` runs; and if that lacks some taps, one that is fused less. */
    reach_plan *own_plan, *unfused_plan;
} tap_session;

/* A tap for each module, in the order of execution, and last one for the network's output. Callers
 * remove those that they do not want, before the first run. */
reach_status list_taps(tap_session *session, reach_error *error);
void close_taps(tap_session *session);

typedef struct tap_visitor {
    /* `perturbed` is the same tap of the second run, if there is one. */
    void (*visit)(void *user, const tap *seen, size_t sample, const float *values,
                  const float *perturbed);
    /* If set, a second run goes beside the first, and this changes its inputs and each result. */
    void (*perturb)(void *user, float *values, reach_shape shape);
    bool isolates; /* later layers get a tap's reference in place of its own values */
    void *user;
} tap_visitor;

/* Visits each tap once for each sample of the inputs. */
reach_status run_taps(tap_session *session, const tap_visitor *visitor, reach_error *error);

#endif
