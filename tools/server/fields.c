/* What each field of a JSON body may hold. A name means the same in every route. */
#include <string.h>
#include <time.h>

#include "request.h"

enum { MAX_NAME_LETTERS = 100, MIN_PASSWORD = 10, MAX_PASSWORD = 200, MAX_TIMES = 4 };

/* Not NULL, so that a value of another type fails as an empty text does. */
static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static size_t letters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static bool is_text(json_t *value) {
    return json_is_string(value);
}

/* Also drops the spaces that a phone's keyboard leaves at the ends. */
static bool is_name(json_t *value) {
    const char *text = text_of(value) + strspn(text_of(value), " ");
    size_t size = strlen(text);
    while (size && text[size - 1] == ' ')
        size--;
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == '\x7f')
            return false;
    return size && json_string_setn(value, text, size) == 0 &&
           letters(text_of(value)) <= MAX_NAME_LETTERS;
}

static bool is_new_password(json_t *value) {
    return letters(text_of(value)) >= MIN_PASSWORD && letters(text_of(value)) <= MAX_PASSWORD;
}

static bool is_flag(json_t *value) {
    return json_is_boolean(value);
}

static bool is_score(json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= REACH_BEST_SCORE;
}

static bool is_side(json_t *value) {
    const char *side = text_of(value);
    return json_is_null(value) || !strcmp(side, "left") || !strcmp(side, "right") ||
           !strcmp(side, "both");
}

static bool is_zone(json_t *value) {
    return is_time_zone(text_of(value));
}

bool is_written_as(const char *text, const char *format) {
    struct tm parts = {.tm_year = 100, .tm_mday = 1};
    char again[16];
    if (!text || !strptime(text, format, &parts))
        return false;
    timegm(&parts); /* 30 February becomes a day in March */
    return parts.tm_year >= 0 && strftime(again, sizeof again, format, &parts) &&
           !strcmp(again, text);
}

static bool is_date(json_t *value) {
    return json_is_null(value) || is_written_as(text_of(value), "%F");
}

static bool is_clock_time(const char *text) {
    return is_written_as(text, "%H:%M");
}

static bool is_weekday(const char *text) {
    size_t day = 0;
    while (day < COUNT_OF(weekdays) && strcmp(text, weekdays[day]) != 0)
        day++;
    return day < COUNT_OF(weekdays);
}

static bool is_set_of(const json_t *values, bool (*fits)(const char *text)) {
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (!fits(text_of(json_array_get(values, i))))
            return false;
        for (size_t k = 0; k < i; k++)
            if (json_equal(json_array_get(values, i), json_array_get(values, k)))
                return false;
    }
    return json_is_array(values);
}

static bool are_times(json_t *value) {
    return json_array_size(value) <= MAX_TIMES && is_set_of(value, is_clock_time);
}

static bool are_weekdays(json_t *value) {
    return json_array_size(value) && is_set_of(value, is_weekday);
}

static const struct field {
    const char *name;
    bool (*fits)(json_t *value);
    const char *rule;
} fields[] = {
    {"token", is_text, "The link's token is needed."},
    {"name", is_name, "The name must be one line of 1 to 100 characters."},
    {"username", is_name, "The username must be one line of 1 to 100 characters."},
    {"password", is_text, "The password is needed."},
    {"new_password", is_new_password, "The new password must have 10 to 200 characters."},
    {"time_zone", is_zone, "The time zone must be one that the server knows, such as Asia/Seoul."},
    {"onset_date", is_date, "The date of the stroke must be a real one, written as 2024-12-31."},
    {"affected_side", is_side, "The weaker side must be left, right or both."},
    {"score", is_score, "The score must be 0, 1, 2 or 3."},
    {"hold", is_flag, "'hold' must be true or false."},
    {"allow_higher", is_flag, "'allow_higher' must be true or false."},
    {"halfway", is_flag, "'halfway' must be true or false."},
    {"grasps", is_flag, "'grasps' must be true or false."},
    {"smooth", is_flag, "'smooth' must be true or false."},
    {"times", are_times, "Choose up to four different times, written as 09:30."},
    {"weekdays", are_weekdays, "Choose at least one day of the week, from MO to SU, each once."},
};

/* Takes the field out of the body. */
static bool read_field(request *r, json_t *body, const char *name, bool optional) {
    const struct field *f = fields;
    while (strcmp(f->name, name) != 0)
        f++;
    json_t *value = json_object_get(body, name);
    if (value ? !f->fits(value) : !optional)
        return refuse(r, MHD_HTTP_BAD_REQUEST, "%s", f->rule);
    if (value)
        set_value(&r->t, name, json_incref(value));
    json_object_del(body, name);
    return true;
}

bool read_fields(request *r) {
    static const char type[] = "application/json";
    if (!r->route->fields)
        return true;
    /* A form on another site cannot send this type, which guards the routes that have no login. */
    if (strncasecmp(header(r, "Content-Type"), type, strlen(type)) != 0)
        return refuse(r, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "The Content-Type must be %s.", type);
    json_t *body = json_loadb(r->body, r->received, JSON_REJECT_DUPLICATES, NULL);
    bool good = json_is_object(body) ||
                refuse(r, MHD_HTTP_BAD_REQUEST, "The body must be a JSON object, in UTF-8.");
    char name[32];
    int size;
    for (const char *at = r->route->fields; good && sscanf(at, " %31[a-z_]%n", name, &size) == 1;
         at += size + (at[size] == '?'))
        good = read_field(r, body, name, at[size] == '?');
    if (good && json_object_size(body))
        good = refuse(r, MHD_HTTP_BAD_REQUEST, "There is no field '%.40s' here, only: %s.",
                      json_object_iter_key(json_object_iter(body)), r->route->fields);
    json_decref(body);
    return good;
}
