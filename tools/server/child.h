/* The server's end of an assessor: a child process, and the socket that talks to it. */
#ifndef REACH_SERVER_CHILD_H
#define REACH_SERVER_CHILD_H

#include <sys/types.h>

#include "server.h"

typedef struct child {
    char **arguments, **environment;
    int stop;  /* an event that ends every wait */
    pid_t pid; /* 0 if there is no process */
    int socket;
    json_t *model; /* its first message */
    _Atomic double progress;
} child;

enum { FOREVER = -1 };

/* Whether `descriptor` can be read before the time is up or `stop` is raised. */
bool wait_for(int stop, int descriptor, double seconds);

/* Starts a process unless one is waiting, and returns once it has loaded the model. */
reach_status child_ready(child *c, reach_error *error);
/* Takes the task, and gives the answer. NULL if the process ends, or gives none in time. */
json_t *child_ask(child *c, json_t *task, double limit_s);
void child_end(child *c);

#endif
