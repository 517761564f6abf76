/* The program that `reach serve`, `reach backup` and `reach restore` become. */
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server.h"

static char **arguments;

enum { ERASING_PERIOD_S = 1 };

/* What the start has found, for whoever runs the server. */
typedef struct findings {
    token link;
    size_t unknown_videos, missing_videos, unconfirmed_scores;
} findings;

static void describe_model(const server *s) {
    const json_t *model = queue_first_model(s->queue);
    if (!text_at(model, "provenance")) {
        puts("There is no model, so a video gives motion measures but no level.");
        return;
    }
    printf("The model's scores %s. Its provenance is %s, and it was trained on: %s\n",
           s->demo                       ? "set levels in this demo only"
           : queue_sets_levels(s->queue) ? "set levels"
                                         : "never set a level",
           text_at(model, "provenance"), printable(text_at(model, "trained_on")).message);
}

static void announce(const server *s, const findings *found) {
    printf("Listening at %s/\n", s->local_url);
    if (s->proxy)
        printf("Its proxy must provide TLS, at %s/\n", s->url);
    describe_model(s);
    if (found->unconfirmed_scores)
        printf("%zu earlier score(s) no longer count, since their model is not known to be "
               "clinical. If it is, mark it with 'reach convert --provenance clinical' and serve "
               "with it.\n",
               found->unconfirmed_scores);
    if (found->unknown_videos)
        printf("%s holds %zu video(s) that the database does not know, so the database may be an "
               "older copy. They are left as they are.\n",
               s->uploads_path.text, found->unknown_videos);
    if (found->missing_videos)
        printf("%s lacks %zu video(s) that the database names. They are used again if they are put "
               "back.\n",
               s->uploads_path.text, found->missing_videos);
    printf("A video may have %zu MB, and is %s once it is assessed.\n", s->upload_mb,
           s->keep_videos ? "kept" : "deleted");
    if (*found->link.text)
        printf("%s with this link, which works once:\n  %s/#/join/%s\n",
               option(s->call, "reset") ? "Set the new password"
                                        : "Make the first clinician's account",
               s->url, found->link.text);
    puts("Ready. Press Ctrl+C to stop.");
    fflush(stdout);
}

static reach_status start(server *s, int *listener, reach_error *error) {
    findings found = {0};
    TRY(option_whole(s->call, "upload-mb", 1, 100000, &s->upload_mb, error));
    TRY(option_whole(s->call, "time-limit", 1, 86400, &s->time_limit_s, error));
    TRY(load_exercises(s->call, &s->exercises, error));
    TRY(prepare_pages(s, error));
    TRY(open_port(s, listener, error));
    TRY(queue_start(s, error));
    TRY(open_folder(s, error));
    TRY(sweep_uploads(s, &found.unknown_videos, error));
    TRY(count_missing_videos(s, &found.missing_videos, error));
    TRY(confirm_old_scores(s, &found.unconfirmed_scores, error));
    TRY(link_at_start(s, &found.link, error));
    TRY(start_listening(s, *listener, error));
    *listener = -1;
    queue_wake(s->queue);
    announce(s, &found);
    return REACH_OK;
}

static void prepare_process(sigset_t *stops) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    /* Threads and assessors inherit the mask, so Ctrl+C is never taken for a bad video. */
    sigemptyset(stops);
    sigaddset(stops, SIGINT);
    sigaddset(stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, stops, NULL);
}

static reach_status serve(invocation *call, reach_error *error) {
    server s = {
        .call = call,
        .arguments = arguments,
        .demo = option(call, "demo"),
        .keep_videos = option(call, "keep-videos"),
        .upload_mb = 200,
        .time_limit_s = 300,
        .folder = -1,
        .uploads = -1,
    };
    sigset_t stops;
    prepare_process(&stops);
    int listener = -1;
    const reach_status status = start(&s, &listener, error);
    while (status == REACH_OK &&
           sigtimedwait(&stops, NULL, &(struct timespec){.tv_sec = ERASING_PERIOD_S}) < 0)
        finish_erasing(&s);
    if (listener >= 0)
        close(listener);
    stop_listening(&s);
    queue_stop(&s);
    close_folder(&s);
    free(s.home_page);
    json_decref(s.exercises);
    return status;
}

reach_status run_in_server(invocation *call, reach_error *error) {
    umask(S_IRWXG | S_IRWXO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a core would hold patients' data */
    signal(SIGXFSZ, SIG_IGN);
    if (sodium_init() < 0)
        return FAIL(error, REACH_ERROR_SYSTEM, "libsodium cannot start");
    return call->command == &backup_command    ? back_up(call, error)
           : call->command == &restore_command ? restore(call, error)
                                               : serve(call, error);
}

static reach_status run(int argc, char **argv, reach_error *error) {
    static const command *const commands[] = {&serve_command, &backup_command, &restore_command};
    invocation call = {0};
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (!strcmp(argv[1], commands[i]->name))
            call.command = commands[i];
    if (!call.command)
        return USAGE_ERROR(error, "this program is part of 'reach serve'; run that instead");
    TRY(parse_arguments(&call, argc - 1, argv + 1, error));
    if (option(&call, "help"))
        print_help(call.command);
    else if (!strcmp(argv[0], ASSESSOR))
        run_assessor(&call);
    else
        return run_in_server(&call, error);
    return REACH_OK;
}

int main(int argc, char **argv) {
    reach_error error;
    arguments = argv;
    const reach_status status = run(argc, argv, &error);
    if (status == REACH_OK)
        return EXIT_PASSED;
    fprintf(stderr, "reach: %s\n", error.message);
    return exit_status_of(status);
}
