/* The exercises: all of them, today's, and those that were done. */
#include <fcntl.h>

#include "request.h"

/* A copy, with addresses in place of the paths of its files. */
static json_t *shown_exercise(const request *r, size_t index) {
    static const char *const kinds[] = {"picture", "video"};
    json_t *exercise = json_copy(json_array_get(r->server->exercises, index));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_at(exercise, kinds[i]))
            json_object_set_new(
                exercise, kinds[i],
                json_sprintf("/api/exercises/%s/%s", text_at(exercise, "id"), kinds[i]));
    return exercise;
}

void list_exercises(request *r) {
    json_t *all = json_array();
    for (size_t i = 0; i < REACH_EXERCISES; i++)
        json_array_append_new(all, shown_exercise(r, i));
    reply_new(r, MHD_HTTP_OK,
              json_pack("{s:s?, s:s, s:o}", "caution", caution_about(all), "safety", SAFETY,
                        "exercises", all));
}

/* The one that the path names, or NULL. */
static const json_t *named_exercise(const request *r, const json_t *exercises) {
    size_t i;
    const json_t *exercise;
    json_array_foreach(exercises, i, exercise) {
        if (json_equal(json_object_get(exercise, "id"), json_object_get(r->t.values, "exercise")))
            return exercise;
    }
    return NULL;
}

static void show_media(request *r, const char *kind) {
    const char *path = text_at(named_exercise(r, r->server->exercises), kind);
    reply_file(r, AT_FDCWD, path, path ? media_type(path) : NULL);
    if (path)
        add_header(r, "Cache-Control", "private, max-age=3600");
}

void show_picture(request *r) {
    show_media(r, "picture");
}

void show_video(request *r) {
    show_media(r, "video");
}

/* It has no exercises until the patient has a level. */
static json_t *find_today(request *r) {
    json_t *today =
        query_row(&r->t, "SELECT today AS date, level, 1 + max(0, CAST("
                         "  julianday(today) - julianday(started_on) AS INTEGER)) AS day,"
                         "  alert AS \"alert{}\""
                         " FROM people WHERE id = :patient");
    const json_t *level = json_object_get(today, "level");
    json_t *exercises = json_array();
    size_t indices[REACH_DAILY_EXERCISES];
    const bool planned =
        json_is_integer(level) &&
        reach_exercises_for_day((int)json_integer_value(level),
                                (uint32_t)number_at(today, "day") - 1, indices, NULL) == REACH_OK;
    set_from(&r->t, "today", today, "date");
    for (size_t i = 0; planned && i < REACH_DAILY_EXERCISES; i++) {
        json_t *exercise = shown_exercise(r, indices[i]);
        set_value(&r->t, "id", json_string(reach_exercise_at(indices[i])->id));
        json_object_update(
            exercise, query_row(&r->t, "SELECT count(*) AS \"done?\" FROM ticks WHERE"
                                       " patient = :patient AND date = :today AND exercise = :id"));
        json_array_append_new(exercises, exercise);
    }
    json_object_set_new(today, "exercises", exercises);
    return today;
}

void show_today(request *r) {
    reply(r, MHD_HTTP_OK, find_today(r));
}

/* The path has the date, so that a page left open overnight ticks nothing on the wrong day. */
static void change_tick(request *r, const char *sql) {
    const json_t *today = find_today(r);
    if (!json_equal(json_object_get(today, "date"), json_object_get(r->t.values, "date"))) {
        refuse(r, MHD_HTTP_CONFLICT, "A new day has begun, with new exercises.");
    } else if (!named_exercise(r, json_object_get(today, "exercises"))) {
        refuse(r, MHD_HTTP_CONFLICT, "That is not one of today's exercises.");
    } else {
        query(&r->t, sql);
        show_today(r);
    }
}

void tick(request *r) {
    change_tick(r, "INSERT OR IGNORE INTO ticks VALUES (:patient, :date, :exercise)");
}

void untick(request *r) {
    change_tick(r, "DELETE FROM ticks"
                   " WHERE patient = :patient AND date = :date AND exercise = :exercise");
}

void show_month(request *r) {
    if (!is_written_as(given(r, "month"), "%Y-%m")) {
        refuse(r, MHD_HTTP_BAD_REQUEST, "A month is written as 2024-12.");
        return;
    }
    json_t *days = query(&r->t, "SELECT date, json_group_array(exercise) AS \"done{}\" FROM ticks"
                                " WHERE patient = :patient"
                                "  AND date BETWEEN :month || '-01' AND :month || '-31'"
                                " GROUP BY date ORDER BY date");
    reply_new(r, MHD_HTTP_OK,
              json_pack("{s:O, s:O}", "days", days, "evaluations", find_evaluations(r)));
}
