/* Files read by mapping, and written whole or not at all. Messages leave naming to the caller. */
#ifndef REACH_FORMATS_FILE_H
#define REACH_FORMATS_FILE_H

#include <stdio.h>

#include "base/tensors.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The file formats are read and written as little-endian memory."
#endif

/* Refuses anything but a regular file with something in it. */
reach_status reach_file_map(const char *path, mapping *file, reach_error *error);
void reach_file_unmap(mapping file);

/* Need not check its writes: the stream's error flag is read afterwards. */
typedef reach_status file_writer(FILE *stream, const void *contents, reach_error *error);

/* Writes beside `path`, syncs, and then renames. This one names the file in its message. */
reach_status reach_file_write(const char *path, file_writer *writer, const void *contents,
                              reach_error *error);

/* A failure with the system's words for errno. */
reach_status reach_system_error(reach_error *error);

#endif
