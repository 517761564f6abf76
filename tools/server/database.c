/* Opens, checks and migrates the database, and looks after its write-ahead log.
 *
 * SQLite applies a log to whichever file lies beside it, such as a backup that was copied there
 * after a crash. So each log begins by changing the schema cookie in the file's header to a
 * function of the old one. A file from another time has another cookie, and so has any copy that
 * SQLite makes. */
#include "database.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../reach/cli.h"

enum {
    APPLICATION_ID = 0x52454348, /* "RECH" */
    BUSY_MS = 5000,
    CHECKPOINT_PAGES = 1000, /* SQLite's own default */
    COOKIE_OFFSET = 40,
    MAX_SCHEMA_CHANGES = 1000, /* by other programs, each of which adds 1 to the cookie */
};

static int run(const database *db, const char *sql) {
    return sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL);
}

reach_status database_status(sqlite3 *sqlite, int code, reach_error *error) {
    switch (code) {
    case SQLITE_OK: return REACH_OK;
    case SQLITE_NOMEM: return OUT_OF_MEMORY(error);
    case SQLITE_CORRUPT: return DATA_ERROR(error, "it is damaged; restore a backup");
    case SQLITE_READONLY:
        return FAIL(error, REACH_ERROR_FILE,
                    "this user must be able to write to it and its folder");
    case SQLITE_BUSY:
    case SQLITE_FULL:
    case SQLITE_IOERR: return FAIL(error, REACH_ERROR_SYSTEM, "%s", sqlite3_errstr(code));
    default: return DATA_ERROR(error, "%s", sqlite3_errmsg(sqlite));
    }
}

static reach_status execute(const database *db, const char *sql, reach_error *error) {
    return database_status(db->sqlite, run(db, sql), error);
}

static int take_number(void *number, int count, char **texts, char **names) {
    (void)count, (void)names;
    *(long *)number = strtol(texts[0], NULL, 10);
    return 0;
}

static reach_status ask(const database *db, const char *sql, long *number, reach_error *error) {
    *number = 0;
    return database_status(db->sqlite, sqlite3_exec(db->sqlite, sql, take_number, number, NULL),
                           error);
}

/* As the file has it, without the log; 0 if it has no schema yet. Closing a descriptor of our own
 * would drop SQLite's locks. */
static long file_cookie(const database *db) {
    sqlite3_file *file = NULL;
    unsigned char bytes[4] = {0};
    sqlite3_file_control(db->sqlite, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (file && file->pMethods)
        file->pMethods->xRead(file, bytes, sizeof bytes, COOKIE_OFFSET);
    return (long)(bytes[0] & 0x7f) << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Lehmer's generator, which scatters neighbouring cookies. */
static long next_cookie(long cookie) {
    return (long)(((int64_t)cookie + 1) * 48271 % 1073741789) + 1;
}

static int stamp_log(const database *db) {
    char sql[64];
    snprintf(sql, sizeof sql, "PRAGMA schema_version = %ld", next_cookie(file_cookie(db)));
    return run(db, sql);
}

static reach_status check_log(const database *db, reach_error *error) {
    long logged;
    TRY(ask(db, "PRAGMA schema_version", &logged, error));
    const long own = file_cookie(db), changes = logged - next_cookie(own);
    if (!own || logged == own || (changes >= 0 && changes < MAX_SCHEMA_CHANGES))
        return REACH_OK;
    return DATA_ERROR(error, "the -wal file beside it was written for another copy of the "
                             "database; to use this copy, move the -wal and -shm files away");
}

/* The cookie is read first, since a log for another file can make all the rest unreadable. */
static reach_status check(database *db, const char *const steps[], reach_error *error) {
    long application, entries, latest = 0, sound;
    while (steps[latest])
        latest++;
    TRY(ask(db, "PRAGMA user_version", &db->version, error));
    TRY(check_log(db, error));
    TRY(ask(db, "PRAGMA application_id", &application, error));
    TRY(ask(db, "SELECT count(*) FROM sqlite_master", &entries, error));
    if (db->version < 0 || (application != APPLICATION_ID && (entries || db->version)))
        return DATA_ERROR(error, "it is another program's database");
    if (db->version > latest)
        return DATA_ERROR(error, "it has version %ld, and this release of reach knows up to %ld",
                          db->version, latest);
    TRY(ask(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check LIMIT 1", &sound,
            error));
    return database_status(db->sqlite, sound ? SQLITE_OK : SQLITE_CORRUPT, error);
}

static bool has_bytes(const char *path, const char *ending) {
    char name[PATH_MAX];
    struct stat facts;
    snprintf(name, sizeof name, "%s%s", path, ending);
    return stat(name, &facts) == 0 && facts.st_size;
}

reach_status database_open(database *db, const char *path, const char *const steps[], bool create,
                           reach_error *error) {
    *db = (database){.turn = PTHREAD_MUTEX_INITIALIZER};
    if (faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0 && errno != ENOENT)
        return SYSTEM_ERROR(error, "%m");
    const bool has_log = has_bytes(path, "-wal");
    if (!has_bytes(path, "") && (has_log || !create)) /* SQLite would delete the log */
        return DATA_ERROR(error, "it is missing or empty%s",
                          has_log ? ", yet has a -wal file; restore a backup" : "");
    const int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    const int code = sqlite3_open_v2(path, &db->sqlite, flags, NULL);
    TRY(database_status(db->sqlite, code, error));
    sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    sqlite3_busy_timeout(db->sqlite, BUSY_MS);
    TRY(execute(db, "BEGIN", error)); /* so that a running server's checkpoint cannot pass it */
    TRY(check(db, steps, error));
    return execute(db, "END", error);
}

void database_checkpoint(database *db) {
    sqlite3_busy_timeout(db->sqlite, 0); /* no request waits for another program's reading */
    const int mode = db->needs_scrub ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART;
    const bool done = sqlite3_wal_checkpoint_v2(db->sqlite, "main", mode, NULL, NULL) == SQLITE_OK;
    sqlite3_busy_timeout(db->sqlite, BUSY_MS);
    db->log_is_long = false;
    if (done) {
        db->needs_scrub = false;
        stamp_log(db);
    }
}

void database_scrub(database *db) {
    pthread_mutex_lock(&db->turn);
    db->needs_scrub = true;
    database_checkpoint(db);
    pthread_mutex_unlock(&db->turn);
}

static int note_log_length(void *db, sqlite3 *sqlite, const char *name, int pages) {
    (void)sqlite, (void)name;
    ((database *)db)->log_is_long = pages >= CHECKPOINT_PAGES;
    return SQLITE_OK;
}

static reach_status migrate(database *db, const char *const steps[], reach_error *error) {
    char sql[128];
    TRY(execute(db, "BEGIN IMMEDIATE", error));
    for (; steps[db->version]; db->version++)
        TRY(execute(db, steps[db->version], error));
    snprintf(sql, sizeof sql, "PRAGMA application_id = %d; PRAGMA user_version = %ld",
             APPLICATION_ID, db->version);
    TRY(execute(db, sql, error));
    TRY(database_status(db->sqlite, stamp_log(db), error));
    return execute(db, "END", error);
}

reach_status database_prepare(database *db, const char *const steps[], reach_error *error) {
    sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    TRY(execute(db,
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
                error));
    db->prepared = true;
    sqlite3_wal_hook(db->sqlite, note_log_length, db); /* in place of automatic checkpoints */
    database_scrub(db);
    if (steps[db->version])
        TRY(migrate(db, steps, error));
    /* The file now differs from any copy that was made while the server was stopped. */
    database_scrub(db);
    /* Only now, so that a step can rebuild a table without deleting the rows that refer to it. */
    return execute(db, "PRAGMA foreign_keys = ON", error);
}

void database_close(database *db) {
    for (size_t i = 0; i < MAX_STATEMENTS; i++)
        sqlite3_finalize(db->statements[i].compiled);
    sqlite3_close(db->sqlite);
    *db = (database){0};
}
