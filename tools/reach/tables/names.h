/* The one matcher of names. Two spellings name the same thing if their keys are equal.
 *
 * Letter case, Unicode's composed and compatibility forms, and invisible characters never count.
 * Accents always do, and so does a break between two numbers: "1-12" is not "11-2". */
#ifndef REACH_CLI_NAMES_H
#define REACH_CLI_NAMES_H

#include <limits.h>

typedef enum name_kind {
    NAME_COLUMN,  /* spaces, hyphens and underscores do not count */
    NAME_PATIENT, /* nor does any punctuation, nor do leading zeros */
    NAME_FILE,    /* all of those count; "./" does not, and a backslash is a slash */
} name_kind;

typedef struct name_key {
    char text[PATH_MAX];
} name_key;

/* A name that is not UTF-8, or has over 1,023 characters, is its own key. */
name_key key_of(const char *name, name_kind kind);

#endif
