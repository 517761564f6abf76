/* Tells contents apart, whatever their files' sizes and times: XXH3, of 128 bits. */
#ifndef REACH_CLI_DIGEST_H
#define REACH_CLI_DIGEST_H

#include "../cli.h"

typedef struct digest {
    char text[33]; /* in hexadecimal */
} digest;

digest digest_of(const void *bytes, size_t size);
/* Makes `d` a digest of what it stood for, and then of these bytes. */
void digest_add(digest *d, const void *bytes, size_t size);
void digest_add_text(digest *d, const char *text);
/* Adds a file's bytes, or the names and bytes of a folder's PNGs. With a context, it reports
 * progress. */
reach_status digest_add_file(digest *d, const reach_context *context, const char *path,
                             reach_error *error);

#endif
