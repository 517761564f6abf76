/* ASCII words and names, whatever the host's locale. */
#ifndef REACH_BASE_WORDS_H
#define REACH_BASE_WORDS_H

#include "base/common.h"

/* Part of a longer text. It has no terminator. */
typedef struct span {
    const char *at, *end;
} span;

/* The arguments of "%.*s" for a message. */
#define SHOWN(text) (int)min_size(span_length(text), 40), (text).at

static inline size_t span_length(span text) {
    return (size_t)(text.end - text.at);
}
static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
static inline char lower_case(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}
static inline bool is_alphanumeric(char c) {
    return is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'z');
}

/* Letter case does not count. */
bool reach_is_word(span text, const char *word);
/* Nor does punctuation, here. */
bool reach_same_name(const char *a, const char *b);

#endif
