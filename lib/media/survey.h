/* Reads a file's packets, without decoding them. */
#ifndef REACH_MEDIA_SURVEY_H
#define REACH_MEDIA_SURVEY_H

#include "media/container.h"
#include "media/timeline.h"

/* Lists the timestamps that the frames should have, and refuses a file that is cut short. */
reach_status reach_survey(const reach_context *context, const container *c, timeline *frames,
                          reach_error *error);

#endif
