#include <reach/provenance.h>

#include "database.h"

/* A step that has been released never changes: add another. Times are Unix times, and dates are in
 * the patient's own zone. No id is used twice, so nothing can pass from a deleted patient to a new
 * one. */
const char *const schema_steps[] = {
    "CREATE TABLE patients ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  time_zone TEXT NOT NULL,"
    "  started_on TEXT NOT NULL," /* day 1 of the plan */
    "  onset_date TEXT,"
    "  affected_side TEXT,"
    "  calendar_key TEXT NOT NULL DEFAULT (lower(hex(randomblob(12)))),"
    "  reminders TEXT);"
    "CREATE TABLE accounts ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  role TEXT NOT NULL CHECK (role IN ('clinician', 'patient', 'caregiver')),"
    "  patient INTEGER REFERENCES patients ON DELETE CASCADE,"
    "  name TEXT NOT NULL,"
    "  username TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  password_hash TEXT," /* NULL until a link has been used */
    "  CHECK ((role = 'clinician') = (patient IS NULL)));"
    "CREATE INDEX accounts_by_patient ON accounts (patient, role);"
    "CREATE TABLE logins ("
    "  token_hash TEXT PRIMARY KEY,"
    "  account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,"
    "  expires_at INTEGER NOT NULL);"
    "CREATE TABLE links ("
    "  token_hash TEXT PRIMARY KEY,"
    "  account INTEGER REFERENCES accounts ON DELETE CASCADE," /* NULL: the first clinician */
    "  expires_at INTEGER NOT NULL);"
    "CREATE TABLE evaluations ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  patient INTEGER NOT NULL REFERENCES patients ON DELETE CASCADE,"
    "  source TEXT NOT NULL CHECK (source IN ('video', 'questionnaire', 'clinician')),"
    "  entered_by TEXT NOT NULL," /* a role */
    "  created_at INTEGER NOT NULL,"
    "  date TEXT NOT NULL,"
    "  state TEXT NOT NULL CHECK (state IN ('waiting', 'done', 'failed')),"
    "  score INTEGER CHECK (score BETWEEN 0 AND 3),"
    "  counts TEXT CHECK (counts IN ('always', 'in a demo'))," /* towards the level; or never */
    "  hold INTEGER," /* only a clinician changes this level */
    "  answers TEXT,"
    "  motion TEXT,"
    "  trained_on TEXT,"
    "  message TEXT,"
    "  video TEXT);" /* a file in uploads/ */
    "CREATE INDEX evaluations_by_patient ON evaluations (patient);"
    "CREATE INDEX evaluations_by_source ON evaluations (patient, source);"
    "CREATE INDEX evaluations_that_count ON evaluations (patient) WHERE counts IS NOT NULL;"
    "CREATE INDEX evaluations_waiting ON evaluations (id) WHERE state = 'waiting';"
    "CREATE INDEX evaluations_by_video ON evaluations (video) WHERE video IS NOT NULL;"
    "CREATE TABLE ticks ("
    "  patient INTEGER NOT NULL REFERENCES patients ON DELETE CASCADE,"
    "  date TEXT NOT NULL,"
    "  exercise TEXT NOT NULL,"
    "  PRIMARY KEY (patient, date, exercise)) WITHOUT ROWID;",

    "ALTER TABLE evaluations ADD provenance TEXT;" /* NULL for a score from before this step */
    "ALTER TABLE evaluations ADD withheld TEXT;"
    "ALTER TABLE evaluations ADD allow_higher INTEGER;" /* than this clinician's level */
    "ALTER TABLE evaluations ADD fell_from INTEGER;"    /* the earlier score, after a sharp fall */
    "ALTER TABLE evaluations ADD dismissed INTEGER NOT NULL DEFAULT 0;" /* the alert about that */
    "ALTER TABLE evaluations ADD keep INTEGER;"    /* the video, as its sender was told */
    "ALTER TABLE evaluations ADD video_type TEXT;" /* NULL until its tags are gone */
    "ALTER TABLE evaluations ADD unassessed INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE evaluations ADD attempts INTEGER NOT NULL DEFAULT 0;" /* that the server failed */
    "ALTER TABLE evaluations ADD due_at INTEGER;" /* for the queue; NULL if it has no work here */
    "UPDATE evaluations SET due_at = 0, unassessed = state = 'waiting',"
    "  keep = iif(state = 'waiting', NULL, 1) WHERE video IS NOT NULL;"
    "CREATE INDEX evaluations_due ON evaluations (due_at) WHERE due_at IS NOT NULL;"
    "CREATE INDEX evaluations_fallen ON evaluations (patient)"
    "  WHERE fell_from IS NOT NULL AND NOT dismissed;"
    "CREATE TABLE erasures (video TEXT PRIMARY KEY) WITHOUT ROWID;" /* files yet to be deleted */
    "CREATE TRIGGER erase_with_row AFTER DELETE ON evaluations WHEN old.video IS NOT NULL"
    "  BEGIN INSERT OR IGNORE INTO erasures VALUES (old.video); END;"
    "CREATE TRIGGER erase_when_done AFTER UPDATE OF video ON evaluations"
    "  WHEN old.video IS NOT NULL AND new.video IS NULL"
    "  BEGIN INSERT OR IGNORE INTO erasures VALUES (old.video); END;",
    NULL,
};

static const char views[] =
    "CREATE TEMP TABLE failures (username TEXT COLLATE NOCASE, address TEXT, at INTEGER);"
    "CREATE TEMP TABLE familiar (account INTEGER, address TEXT, PRIMARY KEY (account, address));"

    /* A score is unconfirmed if it counted under schema 1, by a model not known to be clinical. */
    "CREATE TEMP VIEW scores AS SELECT *,"
    "  counts = 'always' AND (trained_on IS NULL OR provenance IS 'clinical')"
    "    OR in_demo() AND counts = 'in a demo' AS sets_level,"
    "  counts = 'always' AND trained_on IS NOT NULL AND provenance IS NULL AS unconfirmed"
    "  FROM evaluations;"

    /* A score that counts gives its own level, unless the clinician's newest before it overrules.
     */
    "CREATE TEMP VIEW results AS SELECT e.*,"
    "  provenance_of(e.provenance, e.trained_on) AS shown_provenance,"
    "  iif(e.sets_level, coalesce(c.score, e.score), NULL) AS level,"
    "  coalesce(c.id, e.id) AS level_from"
    "  FROM scores e LEFT JOIN evaluations c ON c.id = (SELECT max(id) FROM evaluations"
    "    WHERE patient = e.patient AND source = 'clinician' AND id <= e.id)"
    "   AND (c.hold OR e.score > c.score AND c.allow_higher IS NOT 1);"

    /* A patient has the level of their newest score that counts. But if an unconfirmed score since
     * then was lower, it may have been right, so they have none until the next check. */
    "CREATE TEMP VIEW people AS"
    "  SELECT p.*, a.name, a.username, a.password_hash IS NOT NULL AS joined,"
    "    local_date(p.time_zone, strftime('%s')) AS today, e.score AS level,"
    "    e.source AS level_source, e.date AS level_date, e.hold AS level_held,"
    "    e.trained_on AS level_trained_on,"
    "    provenance_of(e.provenance, e.trained_on) AS level_provenance,"
    "    (SELECT iif(allow_higher, NULL, score) FROM evaluations"
    "     WHERE patient = p.id AND source = 'clinician' ORDER BY id DESC LIMIT 1) AS level_limit,"
    "    (SELECT json_object('evaluation', id, 'date', date, 'from', fell_from, 'to', score,"
    "      'advice', fall_advice()) FROM scores WHERE patient = p.id AND fell_from IS NOT NULL"
    "      AND NOT dismissed AND sets_level ORDER BY id DESC LIMIT 1) AS alert"
    "  FROM patients p JOIN accounts a ON a.patient = p.id AND a.role = 'patient'"
    "  LEFT JOIN evaluations e ON e.id = (SELECT level_from FROM results"
    "    WHERE patient = p.id AND counts IS NOT NULL AND sets_level ORDER BY id DESC LIMIT 1)"
    "   AND (e.hold OR e.score <= (SELECT iif(unconfirmed, score, e.score) FROM scores"
    "    WHERE patient = p.id AND counts IS NOT NULL AND (sets_level OR unconfirmed)"
    "    ORDER BY id DESC LIMIT 1))";

static void in_demo(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    sqlite3_result_int(call, sqlite3_user_data(call) != NULL);
}

static void fall_advice(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    sqlite3_result_text(
        call,
        "Sudden weakness can be a new stroke. If the arm became weak suddenly, or the face droops, "
        "or speech or sight has changed, call your emergency number now, even if it has passed. "
        "Otherwise, speak to your clinic today, before you exercise.",
        -1, SQLITE_STATIC);
}

static const char *text_argument(sqlite3_value *argument) {
    return (const char *)sqlite3_value_text(argument);
}

/* provenance_of(name, trained_on), which is NULL for a score that no model gave. */
static void provenance_of(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count;
    const char *name = text_argument(arguments[0]), *trained_on = text_argument(arguments[1]);
    if (trained_on)
        sqlite3_result_text(call, reach_provenance_name(reach_provenance_of(name, trained_on)), -1,
                            SQLITE_STATIC);
}

static void caution_of(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count;
    const char *name = text_argument(arguments[0]);
    if (name)
        sqlite3_result_text(call, reach_provenance_caution(reach_provenance_of(name, NULL)), -1,
                            SQLITE_STATIC);
}

reach_status add_views(database *db, bool demo, reach_error *error) {
    static const struct {
        const char *name;
        int arguments;
        void (*run)(sqlite3_context *call, int count, sqlite3_value **arguments);
    } functions[] = {
        {.name = "in_demo", .arguments = 0, .run = in_demo},
        {.name = "fall_advice", .arguments = 0, .run = fall_advice},
        {.name = "provenance_of", .arguments = 2, .run = provenance_of},
        {.name = "caution_of", .arguments = 1, .run = caution_of},
    };
    int code = add_clock(db->sqlite);
    for (size_t i = 0; code == SQLITE_OK && i < sizeof functions / sizeof *functions; i++)
        code = sqlite3_create_function(db->sqlite, functions[i].name, functions[i].arguments,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC, demo ? db : NULL,
                                       functions[i].run, NULL, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(db->sqlite, views, NULL, NULL, NULL);
    return database_status(db->sqlite, code, error);
}
