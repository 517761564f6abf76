#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "home/home.h"
#include "outputs/outputs.h"

static const command *const video_commands[] = {
    &assess_command, &classify_command, &preprocess_command, &flow_command, NULL,
};
static const command *const model_commands[] = {
    &convert_command, &inspect_command, &seed_command, &dump_command,
    &verify_command,  &bench_command,   NULL,
};

static const command *const study_commands[] = {
    &simulate_command, &split_command, &batch_command, &eval_command, NULL,
};
static const command *const movement_commands[] = {
    &track_command, &triangulate_command, &kinematics_command,
    &agree_command, &correlate_command,   NULL,
};
static const command *const home_commands[] = {
    &plan_command, &serve_command, &backup_command, &restore_command, NULL,
};

const command_group command_groups[] = {
    {"Video", video_commands},
    {"Models", model_commands},
    {"Studies", study_commands},
    {"Movement in 3D", movement_commands},
    {"The home programme", home_commands},
    {NULL},
};

static reach_status run(invocation *call, int argc, char **argv, reach_error *error) {
    if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
        list_commands(stdout);
        return REACH_OK;
    }
    if (!strcmp(argv[0], "--manual")) {
        print_manual();
        return REACH_OK;
    }
    if (!strcmp(argv[0], "--version")) {
        printf("reach %s\n", reach_version());
        return REACH_OK;
    }
    for (const command_group *g = command_groups; g->heading; g++)
        for (const command *const *c = g->commands; *c; c++)
            if (!strcmp(argv[0], (*c)->name))
                call->command = *c;
    if (!call->command)
        return USAGE_ERROR(error, "there is no command '%s'; 'reach --help' lists them", argv[0]);
    TRY(parse_arguments(call, argc, argv, error));
    if (option(call, "help")) {
        print_help(call->command);
        return REACH_OK;
    }
    TRY(guard_command(call, error));
    return release_outputs(call->command->run(call, error), error);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        list_commands(stderr);
        return EXIT_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* a write past a size limit then fails, and is cleaned up */
    invocation call = {0};
    reach_error error;
    reach_status status = run(&call, argc - 1, argv + 1, &error);
    reach_context_destroy(call.context);
    clear_progress();
    if (status == REACH_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = SYSTEM_ERROR(&error, "cannot write the results: %m");
    if (status != REACH_OK)
        fprintf(stderr, "reach: %s\n", error.message);
    return status != REACH_OK ? exit_status_of(status) : call.failed ? EXIT_FAILED : EXIT_PASSED;
}
