/* From a limb's traces to its motion: whether anything moves, in which trace, and the measures. */
#ifndef REACH_VISION_MOTION_H
#define REACH_VISION_MOTION_H

#include "reach/motion.h"
#include "vision/trace.h"

/* Whether the finest trace ends in steps so long that the others would not be used. */
bool reach_trace_suffices(const limb_trace *finest);

/* Measures the trace that suits the movement. `height` is the picture's, in the traces' pixels. */
reach_status reach_measure_traces(reach_context *context, const limb_trace *traces, size_t count,
                                  size_t height, reach_task task, reach_motion *motion,
                                  reach_error *error);

#endif
