/* One SQLite connection, on which threads take turns, a transaction each. */
#ifndef REACH_SERVER_DATABASE_H
#define REACH_SERVER_DATABASE_H

#include <jansson.h>
#include <pthread.h>
#include <reach/status.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_STATEMENTS = 128 };

typedef struct database {
    sqlite3 *sqlite;
    pthread_mutex_t turn;
    long version; /* of the schema; 0 for a new file */
    bool prepared, log_is_long;
    atomic_bool needs_scrub; /* another program's reading has put off a scrub */
    struct {
        const char *sql;
        sqlite3_stmt *compiled;
    } statements[MAX_STATEMENTS]; /* up to the first with no text */
} database;

/* database.c. Step i of `steps`, which ends with NULL, takes the schema from version i to i + 1. */

/* Checks every page of the file, and that its write-ahead log is its own. Changes neither. Close
 * the database even after a failure. */
reach_status database_open(database *db, const char *path, const char *const steps[], bool create,
                           reach_error *error);
/* For writing. The file gets all the steps that it lacks, or none. */
reach_status database_prepare(database *db, const char *const steps[], reach_error *error);
void database_close(database *db);
/* Leaves no copy of deleted rows in the file or its log, or else sets `needs_scrub`. Outside a
 * transaction only. */
void database_scrub(database *db);
/* Moves the log into the file, unless another program is reading. The caller has the turn. */
void database_checkpoint(database *db);
/* The status and message for SQLite's `code`. */
reach_status database_status(sqlite3 *sqlite, int code, reach_error *error);

/* transaction.c */

/* After a statement fails the rest do nothing, so only `commit` needs checking. */
typedef struct transaction {
    database *db;
    json_t *values;  /* for the statements' :names; one that is missing is NULL */
    json_t *results; /* owns every result */
    int failure;     /* SQLite's code */
} transaction;

transaction transaction_make(database *db);
void transaction_free(transaction *t);
/* Waits for its turn, and sets :now to the Unix time. It may follow a `commit`. */
void begin(transaction *t);
/* True once the changes are on the disk. Otherwise they are undone. */
bool commit(transaction *t);
/* Commits and frees it. */
reach_status finish(transaction *t, reach_error *error);
bool out_of_space(const transaction *t);

/* Takes `value`. */
void set_value(transaction *t, const char *name, json_t *value);
/* To what a row has under `key`, or to NULL. */
void set_from(transaction *t, const char *name, const json_t *row, const char *key);
/* An object for each row. A column named "x?" gives the boolean x, and "x{}" parses JSON into x.
 * Results last until the transaction is freed. `sql` must be a constant: it is compiled once, and
 * known by its address. */
json_t *query(transaction *t, const char *sql);
/* The first row, or NULL. */
json_t *query_row(transaction *t, const char *sql);
/* Frees the newest result early. */
void forget_last(transaction *t);

/* schema.c */

extern const char *const schema_steps[];
/* What is not stored: the views, and who has tried to sign in from where. */
reach_status add_views(database *db, bool demo, reach_error *error);

/* clock.c */

/* Adds local_date(zone, unix_time) to SQL. Call it before any thread starts. */
int add_clock(sqlite3 *sqlite);
bool is_time_zone(const char *name);

#endif
