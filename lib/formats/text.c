#include "formats/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

reach_status reach_text_of(mapping file, span *text, reach_error *error) {
    *text = (span){(const char *)file.bytes, (const char *)file.bytes + file.size};
    if (memchr(file.bytes, 0, min_size(file.size, 64)))
        return FAIL(error, REACH_ERROR_DATA, "it is binary or UTF-16; it must be UTF-8 text");
    if (file.size >= 3 && !memcmp(file.bytes, "\xef\xbb\xbf", 3))
        text->at += 3;
    return REACH_OK;
}

span reach_take_line(span *rest) {
    span line = {rest->at, rest->at};
    while (line.end < rest->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    rest->at = line.end;
    rest->at += rest->at < rest->end && *rest->at == '\r';
    rest->at += rest->at < rest->end && *rest->at == '\n';
    return line;
}

static bool take_minus(span *rest) {
    return rest->at < rest->end && (*rest->at == '-' || *rest->at == '+') && *rest->at++ == '-';
}

static double power_of_ten(ptrdiff_t exponent) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return (size_t)exponent < COUNT_OF(exact) ? exact[exponent] : pow(10, (double)exponent);
}

bool reach_take_number(span *rest, const char *marks, double *number) {
    span s = *rest;
    const bool negative = take_minus(&s);
    uint64_t digits = 0;
    ptrdiff_t exponent = 0;
    bool any = false;
    for (bool fraction = false; s.at < s.end; s.at++) {
        if (is_digit(*s.at)) {
            const bool room = digits < UINT64_MAX / 10 - 1;
            digits = room ? 10 * digits + (uint64_t)(*s.at - '0') : digits;
            exponent += !room - fraction;
            any = true;
        } else if (!fraction && *s.at && strchr(marks, *s.at)) {
            fraction = true;
        } else {
            break;
        }
    }
    if (any && s.at < s.end && lower_case(*s.at) == 'e') {
        s.at++;
        const bool down = take_minus(&s);
        ptrdiff_t written = 0;
        for (any = false; s.at < s.end && is_digit(*s.at); s.at++, any = true)
            written = written < 100000 ? 10 * written + *s.at - '0' : written;
        exponent += down ? -written : written;
    }
    const double size = exponent < 0 ? (double)digits / power_of_ten(-exponent)
                                     : (double)digits * power_of_ten(exponent);
    if (!any || !isfinite(size))
        return false;
    *number = negative ? -size : size;
    *rest = s;
    return true;
}

void reach_write_number(FILE *stream, double number) {
    const long long millionths = llround(number * 1e6);
    char text[32];
    snprintf(text, sizeof text, "%s%lld.%06lld", millionths < 0 ? "-" : "",
             llabs(millionths) / 1000000, llabs(millionths) % 1000000);
    fputs(text, stream);
}

void reach_write_count(FILE *stream, const char *before, size_t count) {
    char text[24];
    snprintf(text, sizeof text, "%zu", count);
    fputs(before, stream);
    fputs(text, stream);
}
