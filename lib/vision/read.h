/* Reading a source for a network's inputs and a limb's motion together. */
#ifndef REACH_VISION_READ_H
#define REACH_VISION_READ_H

#include "reach/clip.h"

/* `reach_source_read`, whose motion is that of the selection. The inputs span the whole source. */
reach_status reach_read_selected(reach_context *context, reach_source *source,
                                 const reach_clip_settings *settings, reach_selection selection,
                                 reach_tensors **inputs, reach_motion *motion, reach_error *error);

#endif
