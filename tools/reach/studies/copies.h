/* Outputs that copy rows of a manifest: a table of scores, or a side of a split.
 *
 * People go on working in such tables. So one is replaced only if nothing would be lost: it is
 * still as it was written, or else the manifest has all that it holds. */
#ifndef REACH_CLI_COPIES_H
#define REACH_CLI_COPIES_H

#include "../tables/table.h"

typedef enum copy_kind { COPY_SCORES, COPY_SPLIT } copy_kind;

/* Fails unless an output of that kind may go to `path`. With `claim`, as `claim_output`; otherwise
 * as `may_write`. */
reach_status guard_copy(const char *path, copy_kind kind, const table *manifest, bool claim,
                        reach_error *error);
/* `save_text`, with a digest of the contents in an extended attribute, where the file system has
 * those. */
reach_status save_copy(const char *path, void (*print)(FILE *stream, const void *contents),
                       const void *contents, reach_error *error);

#endif
