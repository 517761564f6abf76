/* The date in a patient's own time zone. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "database.h"

#define ZONES "/usr/share/zoneinfo/"

enum { MAX_ZONE_BYTES = 64 };

/* The C library takes its zone from the environment alone. This entry is put there once and then
 * rewritten in place, so that no other thread sees the environment's array change. The database's
 * turn guards it. */
static char zone_entry[sizeof "TZ=" + MAX_ZONE_BYTES] = "TZ=UTC";

static void local_date(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count;
    const char *zone = (const char *)sqlite3_value_text(arguments[0]);
    const time_t when = sqlite3_value_int64(arguments[1]);
    snprintf(zone_entry + strlen("TZ="), MAX_ZONE_BYTES + 1, "%s", zone ? zone : "UTC");
    tzset();
    struct tm local;
    char date[sizeof "2024-12-31"];
    if (localtime_r(&when, &local) && strftime(date, sizeof date, "%F", &local))
        sqlite3_result_text(call, date, -1, SQLITE_TRANSIENT);
}

int add_clock(sqlite3 *sqlite) {
    return putenv(zone_entry) ? SQLITE_NOMEM
                              : sqlite3_create_function(sqlite, "local_date", 2, SQLITE_UTF8, NULL,
                                                        local_date, NULL, NULL);
}

/* The C library would take any other name for UTC, and say nothing. */
bool is_time_zone(const char *name) {
    if (!strcmp(name, "UTC"))
        return true;
    if (!isupper((unsigned char)*name) || strlen(name) > MAX_ZONE_BYTES || strchr(name, '.'))
        return false;
    char path[sizeof ZONES + MAX_ZONE_BYTES], magic[4];
    snprintf(path, sizeof path, ZONES "%s", name);
    FILE *file = fopen(path, "re");
    const bool known = file && fread(magic, 4, 1, file) && !memcmp(magic, "TZif", 4);
    if (file)
        fclose(file);
    return known;
}
