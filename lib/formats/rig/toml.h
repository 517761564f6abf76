/* As much of TOML as a calibration needs. It takes in the whole syntax, but keeps a flat list:
 * arrays are flattened, dotted keys stay whole, and escapes stay as they are written. */
#ifndef REACH_FORMATS_TOML_H
#define REACH_FORMATS_TOML_H

#include "formats/text.h"

enum { MAX_TOML_BYTES = 1 << 20, MAX_TOML_DEPTH = 16 };

typedef struct toml_entry {
    size_t table; /* its entries share this number. An inline table has one of its own */
    span table_name, key;
    size_t line;
    span text; /* the last string, or other word that is no finite number; NULL if none */
    range numbers;
} toml_entry;

typedef struct toml {
    LIST(toml_entry) entries;
    LIST(double) numbers;
} toml;

/* The result points into the file. Free it even after a failure. */
reach_status reach_toml_read(const reach_context *context, mapping file, toml *result,
                             reach_error *error);
void reach_toml_free(const reach_context *context, toml *result);

#endif
