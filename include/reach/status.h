/* How every function reports failure. The library never prints, exits or aborts. */
#ifndef REACH_STATUS_H
#define REACH_STATUS_H

#if defined(__GNUC__)
#define REACH_API __attribute__((visibility("default")))
#define REACH_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define REACH_API
#define REACH_PRINTF(text, first)
#endif

/* clang-format off */
#ifdef __cplusplus
#define REACH_BEGIN extern "C" {
#define REACH_END }
#else
#define REACH_BEGIN
#define REACH_END
#endif
/* clang-format on */

REACH_BEGIN

typedef enum reach_status {
    REACH_OK = 0,
    REACH_ERROR_ARGUMENT,  /* the call itself is wrong */
    REACH_ERROR_FILE,      /* the system could not read or write a file */
    REACH_ERROR_DATA,      /* a file or tensor is damaged, of the wrong kind, or past a limit */
    REACH_ERROR_MEMORY,    /* an allocation failed */
    REACH_ERROR_CANCELLED, /* the progress callback asked to stop */
    /* The system refused a thread, a file descriptor or the like. As with memory, the input is not
     * at fault, and the same call may succeed later. */
    REACH_ERROR_SYSTEM,
    /* The input does not state a setting that the call needs, and the caller can supply it. */
    REACH_ERROR_UNSTATED,
    /* The input lacks a weight or a marker of the name sought, and may have it under another. */
    REACH_ERROR_NOT_FOUND,
} reach_status;

/* The last argument of every function that can fail; it may be NULL. It is written on failure
 * only, and the function's other outputs then hold nothing to free. */
typedef struct reach_error {
    char message[1024]; /* one line that names the file, if there is one, and the cause */
} reach_error;

/* Writes a message to `error`, for callbacks that report failure the way the library does. */
REACH_API void reach_error_set(reach_error *error, const char *format, ...) REACH_PRINTF(2, 3);

/* The status for a failed system call's errno: of memory, of the system, or else of a file. */
REACH_API reach_status reach_status_of_errno(int code);

/* The library's version, as "major.minor.patch". */
REACH_API const char *reach_version(void);

REACH_END
#endif
