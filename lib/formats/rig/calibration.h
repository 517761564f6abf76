#ifndef REACH_FORMATS_CALIBRATION_H
#define REACH_FORMATS_CALIBRATION_H

#include "formats/file.h"
#include "reach/tracking.h"

/* `reach_calibration_load`, from memory. */
reach_status reach_read_calibration(const reach_context *context, mapping file,
                                    reach_calibration *calibration, reach_error *error);

#endif
