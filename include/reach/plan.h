/* Runs a graph.
 *
 * A plan holds the fused steps and their packed weights. It never changes, and threads may share
 * it. A run holds the memory of one execution at a time. Results depend on the CPU, but not on the
 * number of threads. */
#ifndef REACH_PLAN_H
#define REACH_PLAN_H

#include "graph.h"

REACH_BEGIN

typedef struct reach_plan reach_plan;
typedef struct reach_run reach_run;

/* A layer with all that was fused into it. Its text belongs to the plan. */
typedef struct reach_step {
    const char *name;
    const char *algorithm;
    reach_value result;    /* of the graph */
    double flops;          /* by the layer's definition; a multiply-add counts as two */
    double executed_flops; /* in the matrix products of the algorithm chosen */
} reach_step;

typedef enum reach_convolution {
    /* Often Winograd's algorithm, which mixes the inputs of a tile of up to 10 points a side. Its
     * rounding error follows the largest of them, even in outputs whose window does not hold that
     * one: among inputs near 1, one of 1e6 can cause errors near 1. A NaN or an infinity spreads
     * over the tile, and an input past about 1e35 can overflow to one. */
    REACH_CONVOLUTION_FASTEST,
    /* Sums of products, so that an output depends on its own window alone. It is slower. */
    REACH_CONVOLUTION_DIRECT,
} reach_convolution;

/* Zero is the default of every field. */
typedef struct reach_plan_options {
    reach_convolution convolution;
} reach_plan_options;

/* The plan keeps no reference to the graph or its weights. `options` may be NULL. */
REACH_API reach_status reach_plan_create_with(const reach_graph *graph,
                                              const reach_plan_options *options, reach_plan **plan,
                                              reach_error *error);
/* The same, with the default options. */
REACH_API reach_status reach_plan_create(const reach_graph *graph, reach_plan **plan,
                                         reach_error *error);
REACH_API void reach_plan_destroy(reach_plan *plan);

REACH_API size_t reach_plan_step_count(const reach_plan *plan);
/* NULL past the last step. */
REACH_API const reach_step *reach_plan_step(const reach_plan *plan, size_t index);
/* NULL past the last input. */
REACH_API const char *reach_plan_input_name(const reach_plan *plan, size_t index);
/* Of rank 0 past the last input or output. */
REACH_API reach_shape reach_plan_input_shape(const reach_plan *plan, size_t index);
REACH_API reach_shape reach_plan_output_shape(const reach_plan *plan, size_t index);

/* What `reach_run_create` would allocate. */
REACH_API size_t reach_run_bytes(const reach_context *context, const reach_plan *plan);
/* The run computes on the threads of `context`, which need not be the plan's own. The plan must
 * outlive it. */
REACH_API reach_status reach_run_create(reach_context *context, const reach_plan *plan,
                                        reach_run **run, reach_error *error);
REACH_API void reach_run_destroy(reach_run *run);

/* Takes a buffer for each input and output, with no padding or alignment needed. An output must
 * not overlap another buffer. It allocates nothing. */
REACH_API reach_status reach_run_execute(reach_run *run, const float *const inputs[],
                                         float *const outputs[], reach_error *error);

/* The same, a step at a time, from step 0 on, for callers that look at what lies between. */
REACH_API void reach_run_step(reach_run *run, size_t index, const float *const inputs[],
                              float *const outputs[]);
/* Copy the result of the step just run, or replace it. The caller's values are row-major. */
REACH_API void reach_run_read(const reach_run *run, float *values);
REACH_API void reach_run_write(reach_run *run, const float *values);

/* How long a step took in the last execution. */
REACH_API double reach_run_step_seconds(const reach_run *run, size_t index);

REACH_END
#endif
