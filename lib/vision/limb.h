/* Follows points through one flow after another, to find the limb's velocity.
 *
 * The picture is a grid of cells with a point in each. An affine motion fitted to most of them is
 * the camera's. A point gains energy from what is left, and keeps it for a moment, so those with
 * the most are on the limb, even while it slows down. */
#ifndef REACH_VISION_LIMB_H
#define REACH_VISION_LIMB_H

#include "base/memory.h"
#include "reach/flow.h"

enum { LIMB_CELL = 3 };

typedef struct limb_point {
    float at[2], energy;
    float flow[2], own[2]; /* in this step: as measured, and without the camera's */
    float trust;           /* 0 where the flow is only a guess */
    float seen,
        claimed; /* the first over the second is the part of `own` that the pictures bear out */
} limb_point;

typedef struct ranked {
    float value, weight;
} ranked;

/* Each array has an item for each cell. */
typedef struct limb_tracker {
    size_t columns, rows;
    limb_point *points, *moved;
    ranked *ranks;
    float limb_energy; /* that the points of the limb had more than, in the last step */
} limb_tracker;

/* In pixels a step. */
typedef struct limb_step {
    float velocity[2];
    float clutter; /* how far the camera's motion misses the typical point */
    float camera;  /* its size at the centre */
    /* Under `checks_slip`: other points move far, and much further than the limb's. So those have
     * slipped off it, as they do when it goes further in a step than the flow can follow. */
    bool slipped;
} limb_step;

/* False if memory runs out. Either way, the tracker is to be freed. */
bool reach_limb_start(const reach_context *context, size_t columns, size_t rows,
                      limb_tracker *tracker);
void reach_limb_free(const reach_context *context, limb_tracker *tracker);

/* Whether a flow moves the limb by less than half of `shift`. */
bool reach_limb_lags(const limb_tracker *tracker, const float shift[2], const float *flow);
/* A flow in which the limb moves by `shift` from where it now is, and all else stays. */
void reach_limb_guess(const limb_tracker *tracker, const float shift[2], float *flow);

limb_step reach_limb_step(limb_tracker *tracker, const reach_flow_pair *pair, double elapsed_s,
                          bool checks_slip);

#endif
