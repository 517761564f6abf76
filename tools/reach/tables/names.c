#include "names.h"

#include <stdbool.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_CHARACTERS = PATH_MAX / 4 - 1 }; /* each takes up to four bytes */

typedef utf8proc_int32_t character;

static bool is_digit(character c) {
    return c >= '0' && c <= '9';
}

static bool is_separator(character c, name_kind kind) {
    switch (utf8proc_category(c)) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_PC:
    case UTF8PROC_CATEGORY_PD: return true;
    case UTF8PROC_CATEGORY_PS:
    case UTF8PROC_CATEGORY_PE:
    case UTF8PROC_CATEGORY_PI:
    case UTF8PROC_CATEGORY_PF:
    case UTF8PROC_CATEGORY_PO:
    case UTF8PROC_CATEGORY_SK: return kind == NAME_PATIENT; /* SK: a backtick for an apostrophe */
    default: return false;
    }
}

/* Unicode's folding keeps Turkish's dotless i apart from its capital I, and leaves a dot of its own
 * after the i of a dotted capital. */
enum { DOTLESS_I = 0x131, DOT_ABOVE = 0x307 };

/* Both work in place on a text that ends with a zero, and return its new length. */

static size_t fold_words(character *text, name_kind kind) {
    size_t length = 0;
    bool separated = false;
    for (const character *at = text; *at; at++) {
        const bool after_digit = length && is_digit(text[length - 1]);
        if (is_separator(*at, kind)) {
            separated = true;
            continue;
        }
        if (kind == NAME_PATIENT && *at == '0' && is_digit(at[1]) && (separated || !after_digit))
            continue;
        if (*at == DOT_ABOVE && length && text[length - 1] == 'i')
            continue;
        if (separated && after_digit && is_digit(*at))
            text[length++] = '-';
        text[length++] = *at == DOTLESS_I ? 'i' : *at;
        separated = false;
    }
    return length;
}

static size_t fold_path(character *text) {
    size_t length = 0;
    for (character *at = text; *at; at++)
        *at = *at == '\\' ? '/' : *at;
    for (const character *at = text; *at; at++) {
        const bool after_slash = length && text[length - 1] == '/';
        if ((after_slash || !length) && at[0] == '.' && at[1] == '/')
            at++;
        else if (!after_slash || *at != '/')
            text[length++] = *at;
    }
    return length;
}

name_key key_of(const char *name, name_kind kind) {
    const utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                      UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    character text[MAX_CHARACTERS + 1];
    utf8proc_ssize_t length =
        utf8proc_decompose((const utf8proc_uint8_t *)name, 0, text, MAX_CHARACTERS, options);
    if (length >= 0 && length <= MAX_CHARACTERS) {
        text[length] = 0;
        length = (utf8proc_ssize_t)(kind == NAME_FILE ? fold_path(text) : fold_words(text, kind));
        if (utf8proc_reencode(text, length, options) >= 0)
            name = (const char *)text;
    }
    name_key key;
    *(char *)mempcpy(key.text, name, strnlen(name, sizeof key.text - 1)) = '\0';
    return key;
}
