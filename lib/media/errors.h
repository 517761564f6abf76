/* FFmpeg's failures to statuses, which tell a bad file from a machine that ran short. */
#ifndef REACH_MEDIA_ERRORS_H
#define REACH_MEDIA_ERRORS_H

#include "reach/context.h"

#define TRY(call)                          \
    do {                                   \
        const reach_status tried = (call); \
        if (tried != REACH_OK)             \
            return tried;                  \
    } while (0)

/* A failure with FFmpeg's words for `code`, after `what`. If the machine is at fault, `what` is
 * left out. */
reach_status reach_media_error(int code, const char *what, reach_error *error);
/* The same, for a failure to read or decode a packet. */
reach_status reach_media_damage(int code, reach_error *error);
/* A failure of the file's own. */
reach_status reach_media_refuse(const char *cause, reach_error *error);

/* Ends a public call, and names the file if it failed. FFmpeg reports many a failed allocation as
 * invalid data, so the caller clears errno first, and here says whether it became ENOMEM. */
reach_status reach_media_finish(const char *path, reach_status status, bool allocation_failed,
                                reach_error *error);
/* As `reach_progress`, but errno is kept from the host's callback. */
reach_status reach_media_progress(const reach_context *context, const char *stage, double done,
                                  reach_error *error);

#endif
