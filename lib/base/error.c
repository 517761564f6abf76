#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/common.h"

void reach_error_format(reach_error *error, const char *format, va_list arguments) {
    vsnprintf(error->message, sizeof error->message, format, arguments);
    /* Names come from files: they must not break the line or steer a terminal. */
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

void reach_error_set(reach_error *error, const char *format, ...) {
    const int code = errno; /* callers go on to read it */
    va_list arguments;
    va_start(arguments, format);
    if (error)
        reach_error_format(error, format, arguments);
    va_end(arguments);
    errno = code;
}

void reach_error_prefix(reach_error *error, const char *subject) {
    if (!error)
        return;
    const reach_error cause = *error;
    reach_error_set(error, "%.400s: %s", subject, cause.message);
}

reach_status reach_status_of_errno(int code) {
    switch (code) {
    case ENOMEM: return REACH_ERROR_MEMORY;
    case EAGAIN:
    case EMFILE:
    case ENFILE: return REACH_ERROR_SYSTEM;
    default: return REACH_ERROR_FILE;
    }
}

const char *reach_version(void) {
    return REACH_VERSION;
}
