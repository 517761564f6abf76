/* What sets a patient's level, and the alert when their score falls sharply. The rule itself is in
 * the views of schema.c. */
#include "request.h"

enum { ALERT_STEPS = 2, ALERT_WINDOW_S = 7 * 24 * 3600 };

/* A score is compared with the one before it, however old, and with the best of the last week, so
 * that a fall in small steps counts too. What came before a clinician's level or a dismissed alert
 * has been seen to. Scores are taken as given, whatever limit a clinician has set. */
void note_fall(transaction *t) {
    set_value(t, "steps", json_integer(ALERT_STEPS));
    set_value(t, "window", json_integer(ALERT_WINDOW_S));
    query(t,
          "WITH this AS (SELECT * FROM results"
          "  WHERE id = :evaluation AND sets_level AND source != 'clinician'),"
          " earlier AS (SELECT e.* FROM results e, this"
          "  WHERE e.patient = this.patient AND e.id < this.id AND e.sets_level),"
          " best AS (SELECT max(e.score) AS score FROM earlier e, this"
          "  WHERE e.id = (SELECT max(id) FROM earlier)"
          "   OR e.created_at > this.created_at - :window AND e.id >= (SELECT coalesce(max(id), 0)"
          "    FROM earlier WHERE source = 'clinician' OR dismissed))"
          " UPDATE evaluations SET fell_from = (SELECT score FROM best)"
          " WHERE id = :evaluation AND score <= (SELECT score FROM best) - :steps");
}

void note_falls_since(transaction *t) {
    note_fall(t);
    json_t *later =
        query(t, "SELECT e.id FROM evaluations e JOIN evaluations video USING (patient)"
                 " WHERE video.id = :evaluation AND video.counts IS NOT NULL AND e.id > video.id"
                 "  AND e.counts IS NOT NULL AND e.fell_from IS NULL AND NOT EXISTS"
                 "  (SELECT 1 FROM evaluations WHERE patient = e.patient AND id > e.id"
                 "    AND (source = 'clinician' OR dismissed))");
    json_t *video = json_incref(json_object_get(t->values, "evaluation"));
    for (size_t i = 0; i < json_array_size(later); i++) {
        set_from(t, "evaluation", json_array_get(later, i), "id");
        note_fall(t);
    }
    set_value(t, "evaluation", video);
}

static void dismiss(request *r) {
    query(&r->t, "UPDATE evaluations SET dismissed = 1"
                 " WHERE patient = :patient AND fell_from IS NOT NULL AND NOT dismissed"
                 "  AND id <= :evaluation");
}

/* The path names the alert that the clinician saw, so that a newer one stays. */
void dismiss_alert(request *r) {
    if (!query_row(&r->t, "SELECT 1 FROM evaluations WHERE id = :evaluation"
                          " AND patient = :patient AND fell_from IS NOT NULL")) {
        refuse_missing(r);
        return;
    }
    dismiss(r);
    reply_empty(r);
}

void set_level(request *r) {
    if (json_is_true(json_object_get(r->t.values, "hold")) &&
        json_is_true(json_object_get(r->t.values, "allow_higher")))
        refuse(r, MHD_HTTP_BAD_REQUEST, "A level that is held cannot also be allowed to rise.");
    else if (add_evaluation(r, "clinician", MHD_HTTP_CREATED))
        dismiss(r);
}

/* Each question is a step of the Reaching Performance Scale, and takes the one before as given. */
void answer_questions(request *r) {
    static const char *const steps[REACH_BEST_SCORE] = {"halfway", "grasps", "smooth"};
    json_t *answers = json_object();
    int score = 0;
    bool consistent = true;
    for (int i = 0; i < REACH_BEST_SCORE; i++) {
        json_t *answer = json_object_get(r->t.values, steps[i]);
        json_object_set(answers, steps[i], answer);
        consistent &= score == i || !json_is_true(answer);
        score += json_is_true(answer);
    }
    set_value(&r->t, "answers", answers);
    set_value(&r->t, "score", json_integer(score));
    if (consistent)
        add_evaluation(r, "questionnaire", MHD_HTTP_CREATED);
    else
        refuse(r, MHD_HTTP_BAD_REQUEST,
               "These answers do not agree. Each question asks more than the one before, so a Yes "
               "cannot follow a No. Please answer them again.");
}

/* Schema 1 did not store provenance, and its text is all that ties a score to a model. */
reach_status confirm_old_scores(server *s, size_t *unconfirmed, reach_error *error) {
    const json_t *model = queue_first_model(s->queue);
    transaction t = transaction_make(&s->db);
    set_from(&t, "trained_on", model, "trained_on");
    set_from(&t, "provenance", model, "provenance");
    begin(&t);
    if (!s->demo)
        query(&t, "UPDATE evaluations SET provenance = :provenance"
                  " WHERE :provenance = 'clinical' AND id IN"
                  "  (SELECT id FROM results WHERE unconfirmed AND trained_on = :trained_on)");
    const json_t *left = query_row(&t, "SELECT count(*) AS count FROM results WHERE unconfirmed");
    *unconfirmed = (size_t)json_integer_value(json_object_get(left, "count"));
    return name_file(finish(&t, error), option(s->call, "data"), error);
}
