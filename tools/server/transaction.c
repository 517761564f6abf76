/* Statements with named values, whose results are JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "database.h"

static int run(sqlite3 *sqlite, const char *sql) {
    return sqlite3_exec(sqlite, sql, NULL, NULL, NULL);
}

transaction transaction_make(database *db) {
    return (transaction){.db = db, .values = json_object(), .results = json_array()};
}

void transaction_free(transaction *t) {
    json_decref(t->values);
    json_decref(t->results);
}

/* SQLite's messages name tables and columns, and never their contents. */
static void note(transaction *t, int code) {
    if (t->failure || code == SQLITE_OK || code == SQLITE_DONE)
        return;
    t->failure = code;
    fprintf(stderr, "reach: the database failed: %s\n", sqlite3_errmsg(t->db->sqlite));
}

void set_value(transaction *t, const char *name, json_t *value) {
    if (json_object_set_new(t->values, name, value) && !t->failure)
        t->failure = SQLITE_NOMEM;
}

void set_from(transaction *t, const char *name, const json_t *row, const char *key) {
    json_t *value = json_object_get(row, key);
    set_value(t, name, value ? json_incref(value) : json_null());
}

void begin(transaction *t) {
    pthread_mutex_lock(&t->db->turn);
    set_value(t, "now", json_integer(time(NULL)));
    note(t, run(t->db->sqlite, "BEGIN"));
}

bool commit(transaction *t) {
    if (!t->failure)
        note(t, run(t->db->sqlite, "COMMIT"));
    if (t->failure)
        run(t->db->sqlite, "ROLLBACK");
    /* On a full disk, this lets the log start again in the room that it has. */
    if (t->db->prepared && (t->db->log_is_long || out_of_space(t)))
        database_checkpoint(t->db);
    pthread_mutex_unlock(&t->db->turn);
    return !t->failure;
}

reach_status finish(transaction *t, reach_error *error) {
    const bool committed = commit(t);
    transaction_free(t);
    if (committed)
        return REACH_OK;
    reach_error_set(error, "the database failed: %s", sqlite3_errstr(t->failure));
    if (t->failure == SQLITE_NOMEM)
        return REACH_ERROR_MEMORY;
    return out_of_space(t) || t->failure == SQLITE_BUSY ? REACH_ERROR_SYSTEM : REACH_ERROR_DATA;
}

/* A quota or a limit on a file's size shows as an error of input and output. */
bool out_of_space(const transaction *t) {
    return t->failure == SQLITE_FULL || t->failure == SQLITE_IOERR;
}

static int bind_value(sqlite3_stmt *statement, int index, const json_t *value) {
    if (json_is_string(value))
        return sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, index,
                                  json_is_true(value) ? 1 : json_integer_value(value));
    if (!value || json_is_null(value))
        return SQLITE_OK;
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    return text ? sqlite3_bind_text(statement, index, text, -1, free) : SQLITE_NOMEM;
}

static int add_column(json_t *row, sqlite3_stmt *statement, int column) {
    const char *name = sqlite3_column_name(statement, column);
    const size_t size = strcspn(name, "?{");
    const int type = sqlite3_column_type(statement, column);
    json_t *value;
    if (name[size] == '?')
        value = json_boolean(sqlite3_column_int(statement, column));
    else if (type == SQLITE_NULL)
        value = json_null();
    else if (type == SQLITE_INTEGER)
        value = json_integer(sqlite3_column_int64(statement, column));
    else if (type == SQLITE_FLOAT)
        value = json_real(sqlite3_column_double(statement, column));
    else if (name[size])
        value = json_loads((const char *)sqlite3_column_text(statement, column), 0, NULL);
    else
        value = json_string((const char *)sqlite3_column_text(statement, column));
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)size, name);
    return json_object_set_new_nocheck(row, key, value) ? SQLITE_NOMEM : SQLITE_OK;
}

/* Compiling a query on the views takes longer than running it. */
static int find_statement(database *db, const char *sql, sqlite3_stmt **statement) {
    size_t i = 0;
    while (i < MAX_STATEMENTS - 1 && db->statements[i].sql && db->statements[i].sql != sql)
        i++;
    int code = SQLITE_OK;
    if (db->statements[i].sql != sql) {
        sqlite3_finalize(db->statements[i].compiled); /* the last place is shared by all the rest */
        code = sqlite3_prepare_v2(db->sqlite, sql, -1, &db->statements[i].compiled, NULL);
        db->statements[i].sql = code == SQLITE_OK ? sql : NULL;
    }
    *statement = db->statements[i].compiled;
    return code;
}

json_t *query(transaction *t, const char *sql) {
    json_t *rows = json_array();
    if (json_array_append_new(t->results, rows)) {
        note(t, SQLITE_NOMEM);
        return NULL;
    }
    sqlite3_stmt *statement = NULL;
    int code = t->failure ? t->failure : find_statement(t->db, sql, &statement);
    for (int i = 1; code == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++)
        code =
            bind_value(statement, i,
                       json_object_get(t->values, sqlite3_bind_parameter_name(statement, i) + 1));
    while (code == SQLITE_OK && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        code = json_array_append_new(rows, row) ? SQLITE_NOMEM : SQLITE_OK;
        for (int i = 0; code == SQLITE_OK && i < sqlite3_column_count(statement); i++)
            code = add_column(row, statement, i);
    }
    note(t, code);
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    if (t->failure)
        json_array_clear(rows);
    return rows;
}

json_t *query_row(transaction *t, const char *sql) {
    return json_array_get(query(t, sql), 0);
}

void forget_last(transaction *t) {
    json_array_remove(t->results, json_array_size(t->results) - 1);
}
