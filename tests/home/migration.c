/* The server's way of bringing an older database up to date, on a made-up history of schemas. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../tools/server/database.h"
#include "run.h"

#define FIRST                                                            \
    "CREATE TABLE a (id INTEGER PRIMARY KEY); INSERT INTO a VALUES (7);" \
    "CREATE TABLE b (a REFERENCES a ON DELETE CASCADE); INSERT INTO b VALUES (7)"
#define REBUILD                                                 \
    "CREATE TABLE c (id INTEGER PRIMARY KEY, added DEFAULT 2);" \
    "INSERT INTO c (id) SELECT id FROM a; DROP TABLE a; ALTER TABLE c RENAME TO a"

static char path[] = "/tmp/reach-test-XXXXXX";
static reach_error error;

/* The number that `sql` gives; -1 if the file is refused. */
static json_int_t open_and_ask(const char *const steps[], const char *sql) {
    database db;
    json_int_t answer = -1;
    if (database_open(&db, path, steps, true, &error) == REACH_OK &&
        database_prepare(&db, steps, &error) == REACH_OK) {
        transaction t = transaction_make(&db);
        begin(&t);
        answer = json_integer_value(json_object_get(query_row(&t, sql), "n"));
        ck_assert(commit(&t));
        transaction_free(&t);
    }
    database_close(&db);
    return answer;
}

static const char version[] = "SELECT user_version AS n FROM pragma_user_version";

static void set_up(void) {
    close(mkstemp(path));
    ck_assert_int_eq(open_and_ask((const char *[]){FIRST, NULL}, version), 1);
}

static void tear_down(void) {
    remove(path);
    memset(path + strlen(path) - 6, 'X', 6);
}

START_TEST(each_missing_step_runs_once_and_keeps_the_rows) {
    const char *const steps[] = {FIRST, REBUILD, "UPDATE a SET added = added + 1", NULL};
    ck_assert_int_eq(open_and_ask(steps, version), 3);
    ck_assert_int_eq(open_and_ask(steps, "SELECT added AS n FROM a JOIN b ON a = id"), 3);
}
END_TEST

START_TEST(a_step_that_fails_undoes_those_before_it) {
    ck_assert_int_eq(open_and_ask((const char *[]){FIRST, "DELETE FROM b", "?!", NULL}, version),
                     -1);
    ck_assert_int_eq(open_and_ask((const char *[]){FIRST, NULL}, "SELECT a AS n FROM b"), 7);
}
END_TEST

START_TEST(a_newer_file_is_refused) {
    ck_assert_int_eq(open_and_ask((const char *[]){FIRST, REBUILD, NULL}, version), 2);
    ck_assert_int_eq(open_and_ask((const char *[]){FIRST, NULL}, version), -1);
    ck_assert_str_eq(error.message, "it has version 2, and this release of reach knows up to 1");
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("migration");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, each_missing_step_runs_once_and_keeps_the_rows);
    tcase_add_test(tests, a_step_that_fails_undoes_those_before_it);
    tcase_add_test(tests, a_newer_file_is_refused);
    return run_tests("database", tests);
}
