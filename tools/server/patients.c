/* A patient's information, and all their data at once. */
#include "request.h"

#define SUMMARY                                                                                 \
    "SELECT id, name, username, joined AS \"joined?\", today, level, level_source, level_date," \
    " level_held AS \"level_held?\", level_trained_on, level_provenance, level_limit,"          \
    " alert AS \"alert{}\""

void list_patients(request *r) {
    json_t *patients = query(
        &r->t, SUMMARY ", (SELECT max(date) FROM ticks WHERE patient = p.id) AS last_exercised,"
                       " (SELECT count(DISTINCT date) FROM ticks"
                       "  WHERE patient = p.id AND date BETWEEN date(today, '-6 days') AND today)"
                       "  AS active_days"
                       " FROM people p ORDER BY alert IS NULL, name COLLATE NOCASE, id");
    reply_new(r, MHD_HTTP_OK, json_pack("{s:O}", "patients", patients));
}

static json_t *find_patient(request *r) {
    json_t *patient =
        query_row(&r->t, SUMMARY ", started_on, time_zone, onset_date, affected_side,"
                                 " reminders AS \"reminders{}\" FROM people WHERE id = :patient");
    json_object_set(patient, "accounts",
                    query(&r->t, "SELECT id, role, name, username,"
                                 "  password_hash IS NOT NULL AS \"joined?\""
                                 " FROM accounts WHERE patient = :patient ORDER BY id"));
    return patient;
}

void show_patient(request *r) {
    reply(r, MHD_HTTP_OK, find_patient(r));
}

void change_patient(request *r) {
    if (query_row(&r->t, "SELECT 1 FROM patients WHERE id = :patient AND"
                         " :onset_date > local_date(coalesce(:time_zone, time_zone), :now)")) {
        refuse(r, MHD_HTTP_BAD_REQUEST, "The date of the stroke cannot be in the future.");
        return;
    }
    /* A field that was left out keeps its value, and a null clears it. */
    json_object_update_missing(r->t.values,
                               query_row(&r->t, "SELECT name, onset_date, affected_side, time_zone"
                                                " FROM people WHERE id = :patient"));
    query(&r->t, "UPDATE patients SET onset_date = :onset_date, affected_side = :affected_side,"
                 " time_zone = :time_zone WHERE id = :patient");
    query(&r->t, "UPDATE accounts SET name = :name WHERE patient = :patient AND role = 'patient'");
    show_patient(r);
}

static void print_export(FILE *stream, const void *contents) {
    json_dumpf(contents, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
}

void export_patient(request *r) {
    json_t *all = json_pack(
        "{s:O, s:O, s:O}", "patient", find_patient(r), "evaluations", find_evaluations(r), "ticks",
        query(&r->t, "SELECT date, exercise FROM ticks WHERE patient = :patient ORDER BY date"));
    if (all)
        reply_download(r, "application/json", "reach-data.json", print_export, all);
    json_decref(all);
}

static void erase_traces(request *r) {
    erase_videos(r->server);
    database_scrub(&r->server->db);
}

void delete_patient(request *r) {
    if (!check_password(r))
        return;
    query(&r->t, "DELETE FROM patients WHERE id = :patient");
    r->committed = erase_traces;
    reply_empty(r);
}
