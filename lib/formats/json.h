/* Parsing JSON, with a lack of memory told from bad text. */
#ifndef REACH_FORMATS_JSON_H
#define REACH_FORMATS_JSON_H

#include <errno.h>
#include <jansson.h>

#include "base/common.h"

/* `name` begins the message, as in "the header". Jansson reports most failed allocations as syntax
 * errors, so only the errno that malloc leaves tells them apart. */
static inline reach_status reach_parse_json(const void *text, size_t size, size_t flags,
                                            const char *name, json_t **value, reach_error *error) {
    json_error_t problem;
    errno = 0;
    if ((*value = json_loadb(text, size, flags, &problem)))
        return REACH_OK;
    return errno == ENOMEM ? OUT_OF_MEMORY(error)
                           : FAIL(error, REACH_ERROR_DATA, "%s is not JSON: line %d: %s", name,
                                  problem.line, problem.text);
}

#endif
