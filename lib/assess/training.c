/* All of a source's cuts as one batch, for training and for dumps. */
#include <string.h>

#include "assess/cuts.h"
#include "base/tensors.h"
#include "reach/assess.h"

typedef struct gathering {
    reach_context *context;
    const reach_motion *motion;
    reach_tensors *batch;
    float *next[REACH_MAX_INPUTS]; /* where each input's next sample goes */
} gathering;

static reach_status gather(void *user, cut *c, reach_error *error) {
    gathering *g = user;
    const size_t cuts = g->motion->repetitions.measured;
    if (cuts <= 1) {
        g->batch = c->inputs;
        c->inputs = NULL;
        return REACH_OK;
    }
    if (!g->batch)
        TRY(reach_tensors_create(g->context, &g->batch, error));
    const char *name;
    for (size_t i = 0; i < REACH_MAX_INPUTS && (name = reach_tensors_name(c->inputs, i)); i++) {
        const reach_tensor *sample = reach_tensors_find(c->inputs, name);
        reach_shape shape = sample->shape;
        shape.dims[0] *= cuts;
        if (!g->next[i])
            TRY(reach_tensors_allocate(g->batch, name, shape, &g->next[i], error));
        const size_t count = reach_shape_count(sample->shape);
        memcpy(g->next[i], sample->data, count * sizeof(float));
        g->next[i] += count;
    }
    return REACH_OK;
}

reach_status reach_source_cut(reach_context *context, reach_source *source,
                              const reach_clip_settings *settings, reach_selection selection,
                              reach_tensors **inputs, reach_motion *motion, reach_error *error) {
    gathering g = {.context = context, .motion = motion};
    const cutting how = {.settings = settings,
                         .selection = selection,
                         .even_if_still = true,
                         .receive = gather,
                         .user = &g};
    const reach_status status = reach_cut_source(context, source, &how, motion, error);
    if (status != REACH_OK) {
        reach_motion_free(context, motion);
        reach_tensors_destroy(g.batch);
    }
    *inputs = status == REACH_OK ? g.batch : NULL;
    return status;
}
