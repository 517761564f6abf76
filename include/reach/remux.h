/* A copy of a video without its tags. Link with reach-media. */
#ifndef REACH_REMUX_H
#define REACH_REMUX_H

#include "status.h"

REACH_BEGIN

/* Copies the picture and the sound without re-encoding them, with their timing and rotation. It
 * leaves out the tags (place, date, device), chapters, covers, and tracks of text or data, and
 * blanks the positions that cameras write inside H.264 and JPEG frames.
 * Android's capture rate is the one tag that stays. An edit list that slows a part is undone, and
 * one that cuts the end may leave the few frames that the shown ones refer to.
 *
 * The copy is in the same kind of container if that can hold it. It is read back, and refused
 * unless its frames and their times are the original's. `to` must not exist: it is written in
 * place, for its owner alone, synced, and removed after a failure. `media_type` gets a static text
 * such as "video/mp4". Threads may call this at once. */
REACH_API reach_status reach_video_remux(const char *from, const char *to, const char **media_type,
                                         reach_error *error);

REACH_END
#endif
