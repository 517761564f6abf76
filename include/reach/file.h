/* Every file that the library writes appears whole or not at all, and is on the disk when the call
 * returns. A read-only file is never replaced. Any other keeps its permissions, but is no more
 * readable than a new one would be. If threads write one path at once, the last to finish wins. */
#ifndef REACH_FILE_H
#define REACH_FILE_H

#include <stddef.h>

#include "status.h"

REACH_BEGIN

/* Until it is whole, a file lies beside its path, under a name that begins with this, the process's
 * ID and a hyphen. Only a process that is killed leaves one behind. */
#define REACH_PARTIAL_PREFIX ".reach-"

/* Writes a file the way the library writes its own. */
REACH_API reach_status reach_file_save(const char *path, const void *bytes, size_t size,
                                       reach_error *error);

/* Fails if there is a read-only file at `path`, for callers that want to know before they work. */
REACH_API reach_status reach_file_check_writable(const char *path, reach_error *error);

/* Syncs the folder that holds `path`, so that a new or changed name survives a loss of power. */
REACH_API reach_status reach_file_sync_folder(const char *path, reach_error *error);

REACH_END
#endif
