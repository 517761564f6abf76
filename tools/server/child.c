#include "child.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOAD_LIMIT_S = 600 };

bool wait_for(int stop, int descriptor, double seconds) {
    struct pollfd events[] = {{.fd = stop, .events = POLLIN}, {.fd = descriptor, .events = POLLIN}};
    while (poll(events, 2, seconds == FOREVER ? -1 : (int)(1000 * seconds) + 1) < 0 &&
           errno == EINTR)
        ;
    return !events[0].revents && events[1].revents;
}

/* The next message other than progress. */
static json_t *receive(child *c, double limit_s) {
    const double deadline_s = now_s() + limit_s;
    char text[MAX_MESSAGE_BYTES];
    while ((limit_s = deadline_s - now_s()) > 0 && wait_for(c->stop, c->socket, limit_s)) {
        const ssize_t size = recv(c->socket, text, sizeof text, 0);
        json_t *message = size > 0 ? json_loadb(text, (size_t)size, 0, NULL) : NULL;
        if (!json_object_get(message, "progress"))
            return message;
        c->progress = number_at(message, "progress");
        json_decref(message);
    }
    return NULL;
}

json_t *child_ask(child *c, json_t *task, double limit_s) {
    return send_message(c->socket, task) ? receive(c, limit_s) : NULL;
}

void child_end(child *c) {
    if (!c->pid)
        return;
    kill(c->pid, SIGKILL);
    waitpid(c->pid, NULL, 0);
    close(c->socket);
    json_decref(c->model);
    c->model = NULL;
    c->pid = 0;
}

static reach_status spawn(child *c, reach_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return SYSTEM_ERROR(error, "cannot start an assessor: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *arguments[2 * MAX_GIVEN + 4] = {ASSESSOR};
    for (size_t i = 1; c->arguments[i]; i++)
        arguments[i] = c->arguments[i];
    const int code =
        posix_spawn(&c->pid, "/proc/self/exe", &actions, NULL, arguments, c->environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    c->socket = ends[0];
    if (!code)
        return REACH_OK;
    close(c->socket);
    c->pid = 0;
    errno = code;
    return SYSTEM_ERROR(error, "cannot start an assessor: %m");
}

/* One that has ended while it waited has left its socket readable. */
reach_status child_ready(child *c, reach_error *error) {
    if (c->pid && poll(&(struct pollfd){.fd = c->socket, .events = POLLIN}, 1, 0) == 0)
        return REACH_OK;
    child_end(c);
    TRY(spawn(c, error));
    c->model = receive(c, LOAD_LIMIT_S);
    const reach_status status = status_of_answer(c->model, error);
    if (status != REACH_OK)
        child_end(c);
    return status;
}

reach_status status_of_answer(const json_t *answer, reach_error *error) {
    if (!answer)
        return FAIL(error, REACH_ERROR_SYSTEM, "the assessor ended, or took too long");
    if (!text_at(answer, "error"))
        return REACH_OK;
    const json_int_t status = json_integer_value(json_object_get(answer, "status"));
    return FAIL(error, status > 0 ? (reach_status)status : REACH_ERROR_SYSTEM, "%s",
                text_at(answer, "error"));
}

bool send_message(int socket, json_t *message) {
    char text[MAX_MESSAGE_BYTES];
    const size_t size = json_dumpb(message, text, sizeof text, JSON_COMPACT);
    json_decref(message);
    return size && size <= sizeof text && send(socket, text, size, MSG_NOSIGNAL) >= 0;
}
