/* Scores and motion measures, from a video, the questionnaire or a clinician. */
#include "../reach/tables/table.h"
#include "request.h"

enum { MAX_LISTED = 200, MAX_IN_A_DAY = 200 };

static void add_progress(request *r, json_t *evaluation) {
    const json_t *id = json_object_get(evaluation, "id");
    const double progress = json_is_integer(json_object_get(evaluation, "ahead"))
                                ? queue_progress(r->server->queue, json_integer_value(id))
                                : -1;
    json_object_set_new(evaluation, "progress", progress < 0 ? json_null() : json_real(progress));
    if (progress >= 0)
        json_object_set_new(evaluation, "state", json_string("assessing"));
}

json_t *find_evaluations(request *r) {
    json_t *found = query(
        &r->t,
        "SELECT * FROM (SELECT id, date, strftime('%Y-%m-%dT%H:%M:%SZ', created_at, 'unixepoch')"
        "  AS created_at, source, entered_by, state, score, sets_level AS \"sets_level?\","
        "  source = 'questionnaire' AS \"self_reported?\", counts = 'in a demo' AS \"demo?\","
        "  hold AS \"hold?\", answers AS \"answers{}\", motion AS \"motion{}\", message,"
        "  trained_on, shown_provenance AS provenance, caution_of(shown_provenance) AS caution,"
        "  withheld, level, allow_higher AS \"allow_higher?\", fell_from,"
        "  iif(fell_from IS NULL, NULL, fall_advice()) AS advice,"
        "  state = 'failed' AND unassessed AS \"will_retry?\","
        "  NOT unassessed AND coalesce(video_type, due_at) IS NOT NULL AS \"video_kept?\","
        "  iif(state = 'waiting', (SELECT count(*) FROM evaluations"
        "   WHERE state = 'waiting' AND id < e.id), NULL) AS ahead"
        " FROM results e WHERE patient = :patient AND (:month IS NULL OR date LIKE :month || '-%')"
        "  AND id BETWEEN coalesce(:evaluation, 0) AND coalesce(:evaluation, 1 << 62)"
        " ORDER BY id DESC LIMIT coalesce(:newest, -1)) ORDER BY id");
    for (size_t i = 0; i < json_array_size(found); i++)
        add_progress(r, json_array_get(found, i));
    return found;
}

void list_evaluations(request *r) {
    set_value(&r->t, "newest", json_integer(MAX_LISTED));
    reply_new(r, MHD_HTTP_OK, json_pack("{s:O}", "evaluations", find_evaluations(r)));
}

void show_evaluation(request *r) {
    const json_t *found = json_array_get(find_evaluations(r), 0);
    if (found)
        reply(r, MHD_HTTP_OK, found);
    else
        refuse_missing(r);
}

/* Clinicians have a count of their own, so that a patient's checks cannot shut them out. */
bool may_add_evaluation(request *r) {
    const json_t *recent =
        query_row(&r->t, "SELECT count(*) AS count FROM evaluations WHERE patient = :patient"
                         " AND created_at > :now - 86400"
                         " AND (entered_by = 'clinician') = (:my_role = 'clinician')");
    return number_at(recent, "count") < MAX_IN_A_DAY ||
           refuse(r, MHD_HTTP_TOO_MANY_REQUESTS,
                  "There have been %d arm checks in 24 hours. Please try again tomorrow.",
                  MAX_IN_A_DAY);
}

bool add_evaluation(request *r, const char *source, unsigned status) {
    if (!may_add_evaluation(r))
        return false;
    set_value(&r->t, "source", json_string(source));
    const json_t *made = query_row(
        &r->t, "INSERT INTO evaluations (patient, source, entered_by, created_at, date, state,"
               "  score, counts, hold, allow_higher, answers, video, keep, unassessed, due_at)"
               " SELECT id, :source, :my_role, :now, local_date(time_zone, :now),"
               "  iif(:video IS NULL, 'done', 'waiting'), :score,"
               "  iif(:video IS NULL, 'always', NULL), :hold, :allow_higher, :answers, :video,"
               "  :keep, :video IS NOT NULL, iif(:video IS NULL, NULL, 0)"
               " FROM patients WHERE id = :patient RETURNING id");
    set_from(&r->t, "evaluation", made, "id");
    note_fall(&r->t);
    reply(r, status, json_array_get(find_evaluations(r), 0));
    return true;
}

static void print_patients_results(FILE *stream, transaction *t) {
    const json_t *results =
        query(t, "SELECT json_array(e.patient, name, date,"
                 "  iif(source = 'questionnaire', 'self-reported', source), score,"
                 "  iif(sets_level, 'yes', 'no'), trained_on, json_extract(motion, '$.duration_s'),"
                 "  json_extract(motion, '$.speed_peaks'), json_extract(motion, '$.sparc'),"
                 "  shown_provenance, withheld, level)"
                 "  AS \"cells{}\""
                 " FROM results e JOIN accounts a ON a.patient = e.patient AND role = 'patient'"
                 " WHERE e.patient = :each AND state = 'done' ORDER BY e.id");
    commit(t); /* others have their turn, since a whole clinic's results take seconds */
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(results); i++)
        json_array_append(rows, json_object_get(json_array_get(results, i), "cells"));
    table_print(stream, rows);
    json_decref(rows);
    forget_last(t);
    begin(t);
}

static void print_results(FILE *stream, const void *contents) {
    transaction *t = *(transaction *const *)contents;
    fputs("\xef\xbb\xbf", stream); /* by which Excel knows UTF-8 */
    fputs("patient,name,date,source,score,sets_level,trained_on,duration_s,speed_peaks,sparc,"
          "provenance,withheld,level\n",
          stream);
    const json_t *patients =
        query(t, "SELECT id FROM patients WHERE id = coalesce(:patient, id) ORDER BY id");
    for (size_t i = 0; i < json_array_size(patients); i++) {
        set_from(t, "each", json_array_get(patients, i), "id");
        print_patients_results(stream, t);
    }
}

/* Those of :patient, or of every patient. */
void download_results(request *r) {
    reply_download(r, "text/csv; charset=utf-8", "reach-results.csv", print_results,
                   &(transaction *){&r->t});
}
