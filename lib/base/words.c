#include "base/words.h"

bool reach_is_word(span text, const char *word) {
    for (; text.at < text.end && *word && lower_case(*text.at) == lower_case(*word); word++)
        text.at++;
    return text.at == text.end && !*word;
}

static const char *skip_punctuation(const char *name) {
    while (*name > 0 && *name < 127 && !is_alphanumeric(*name))
        name++;
    return name;
}

bool reach_same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (!*a || lower_case(*a) != lower_case(*b))
            return !*a && !*b;
    }
}
