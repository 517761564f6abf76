/* Loading the server's libraries would slow the start of every other command, so the server is a
 * program of its own. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "home.h"

#ifdef SERVER_PLACES

/* Returns only if it fails. */
static reach_status execute(char **arguments, reach_error *error) {
    static const char *const places[] = {SERVER_PLACES};
    char own[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return SYSTEM_ERROR(error, "cannot find the server beside /proc/self/exe: %m");
    *strrchr(own, '/') = '\0';
    errno = ENOENT;
    for (size_t i = 0; i < COUNT_OF(places) && errno == ENOENT; i++) {
        const bool relative = *places[i] != '/';
        snprintf(path, sizeof path, "%s%s%s/reach-server", relative ? own : "", relative ? "/" : "",
                 places[i]);
        arguments[0] = path;
        execv(path, arguments);
    }
    arguments[0] = NULL;
    return SYSTEM_ERROR(error, "cannot run the server, %s: %m", path);
}

/* The arguments are the program, the command, its options, "--", and its one operand if any. */
reach_status run_in_server(invocation *call, reach_error *error) {
    char *arguments[MAX_GIVEN + 5] = {NULL, (char *)call->command->name}, **options = arguments + 2;
    reach_status status = REACH_OK;
    size_t count = 0;
    for (; count < call->given_count && status == REACH_OK; count++) {
        const option_spec *spec = call->given[count].spec;
        if (asprintf(&options[count], "--%s%s%s", spec->name, spec->value ? "=" : "",
                     call->given[count].value) < 0) {
            options[count] = NULL;
            status = OUT_OF_MEMORY(error);
        }
    }
    options[count] = "--";
    options[count + 1] = call->operand_count ? call->operands[0] : NULL;
    if (status == REACH_OK)
        status = execute(arguments, error);
    while (count--)
        free(options[count]);
    return status;
}

#else

reach_status run_in_server(invocation *call, reach_error *error) {
    (void)call;
    return USAGE_ERROR(error, "this build has no server: install libmicrohttpd, SQLite and "
                              "libsodium, and build with -Dserver=enabled");
}

#endif
