/* TV-L1 on one pair of images, coarse to fine. */
#ifndef REACH_VISION_TVL1_H
#define REACH_VISION_TVL1_H

#include "base/watch.h"
#include "kernels/kernels.h"
#include "reach/flow.h"

typedef struct tvl1_effort {
    int warps;         /* at each level */
    double settled_px; /* the root mean square of the change that ends a warp */
    bool exact;        /* no rough inverses */
    bool guessed;      /* each pair's flow holds a guess to start from, in place of no motion */
} tvl1_effort;

/* `reach_flow`, for callers that need not match OpenCV. */
reach_status reach_flow_with(reach_context *context, tvl1_effort effort,
                             const reach_flow_pair *pairs, size_t count, reach_error *error);

/* The floats of workspace for images of this size, cut into `bands` of rows. */
size_t reach_tvl1_floats(size_t width, size_t height, size_t bands);

/* If `banded`, the context's threads each take a band; otherwise it runs on the calling thread. It
 * gives up once the context's watch is cancelled. */
void reach_tvl1(const reach_context *context, bool banded, tvl1_effort effort,
                const reach_flow_pair *pair, float *workspace);

#endif
