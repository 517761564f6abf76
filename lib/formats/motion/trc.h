#ifndef REACH_FORMATS_TRC_H
#define REACH_FORMATS_TRC_H

#include "base/point.h"
#include "formats/text.h"

/* `reach_trc_load`, from memory. */
reach_status reach_read_trc(reach_context *context, mapping file, reach_trc *trc,
                            reach_error *error);

#endif
