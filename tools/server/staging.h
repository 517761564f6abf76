/* A new data folder or backup, which is filled under another name and appears whole. It is private,
 * is on the disk before it appears, and replaces nothing. An interrupt leaves no part of it. */
#ifndef REACH_SERVER_STAGING_H
#define REACH_SERVER_STAGING_H

#include "server.h"

/* SHA-256, in hexadecimal. */
typedef struct checksum {
    char text[65];
} checksum;

typedef struct staging {
    const char *target, *source;
    file_path scratch; /* empty until it is made */
    int lock;          /* on a target that is an empty folder already, or -1 */
} staging;

/* The files will get the owner of the database in the folder `source`, if this user may give them
 * away. Call `staging_end` even after a failure. */
reach_status staging_begin(staging *s, const char *target, const char *source, reach_error *error);
/* Copies `file`, which is `name` in the source, to that name here. */
reach_status staging_copy(const staging *s, int file, const char *name, checksum *sum,
                          reach_error *error);
reach_status staging_checksum(const staging *s, const char *name, checksum *sum,
                              reach_error *error);
void staging_remove(const staging *s, const char *name);
/* Puts the folder in place if `status` is success, and otherwise removes it. Returns `status`, or
 * its own failure. A staging of all zeros may be ended too. */
reach_status staging_end(staging *s, reach_status status, reach_error *error);

#endif
