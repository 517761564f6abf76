/* The readers of motion files, and what they share. */
#ifndef REACH_FORMATS_TRC_H
#define REACH_FORMATS_TRC_H

#include "base/point.h"
#include "formats/text.h"

/* `reach_trc_load`, from memory. */
reach_status reach_read_motion(reach_context *context, mapping file, reach_trc *trc,
                               reach_error *error);

/* Free the result of either reader even after a failure. */
reach_status reach_read_trc(reach_context *context, mapping file, reach_trc *trc,
                            reach_error *error);
reach_status reach_read_c3d(reach_context *context, mapping file, reach_trc *trc,
                            reach_error *error);
bool reach_is_c3d(mapping file);

/* The limits of `reach_trc_create`. */
reach_status reach_check_trc_size(size_t markers, size_t frames, double rate_hz,
                                  reach_error *error);
/* How many of the named unit make a metre, or 0 if it is not m, cm or mm. */
double reach_units_per_metre(span name);
/* Makes gaps of the values that some systems write for a marker that they did not see. */
void reach_clear_placeholders(const reach_trc *trc);

#endif
