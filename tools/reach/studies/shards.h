/* Which part of a manifest a table of scores holds. */
#ifndef REACH_CLI_SHARDS_H
#define REACH_CLI_SHARDS_H

#include "../cli.h"

typedef struct shard {
    size_t number, count; /* it has every `count`th row, from row `number` on, counted from 1 */
} shard;

/* Follows --shard. */
reach_status option_shard(const invocation *call, shard *s, reach_error *error);
/* Notes the shard in an extended attribute of the file, where the file system has those. */
void mark_shard(const char *path, shard s);
/* Fails if some of the files are shards, and others of the same count are missing. A shard is known
 * by its mark, or by the name that batch.sbatch gives it. */
reach_status check_shards(char *const paths[], size_t count, reach_error *error);

#endif
