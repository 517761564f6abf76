/* The list of commands and the man page, from the commands' own tables. */
#include "cli.h"

#define PURPOSE "assess arm function after stroke from video"

void list_commands(FILE *stream) {
    fputs("reach: " PURPOSE ".\n\nUsage: reach COMMAND [ARGUMENTS]\n", stream);
    for (const command_group *g = command_groups; g->heading; g++) {
        fprintf(stream, "\n%s\n", g->heading);
        for (const command *const *c = g->commands; *c; c++)
            fprintf(stream, "  %-13s%s\n", (*c)->name, (*c)->summary);
    }
    fputs("\n'reach COMMAND --help' gives the options and an example.\n", stream);
}

/* `before` and `after` are roff already. */
static void print_roff(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    for (; *text; text++)
        if (*text == '-' || *text == '\\' || *text == '\'')
            fputs(*text == '-' ? "\\-" : *text == '\\' ? "\\e" : "\\(aq", stdout);
        else
            putchar(*text);
    fputs(after, stdout);
}

static void print_section(const command *c) {
    printf(".SS reach %s", c->name);
    print_roff(" ", c->usage, "\n");
    print_roff("\\&", c->summary, ".\n");
    const option_spec *spec;
    for (size_t i = 0; (spec = spec_at(c, i)) && spec_at(c, i + 1); i++) { /* all but --help */
        puts(".TP");
        if (spec->letter)
            printf("\\fB\\-%c\\fR, ", spec->letter);
        print_roff("\\fB\\-\\-", spec->name, "\\fR");
        if (spec->value)
            print_roff(" \\fI", spec->value, "\\fR");
        print_roff("\n\\&", spec->help, "\n");
    }
    printf(".PP\nExample: reach %s", c->name);
    print_roff(" ", c->example, "\n");
}

void print_manual(void) {
    printf(".TH REACH 1 \"\" \"reach %s\"\n.nh\n.ad l\n", reach_version());
    puts(".SH NAME\nreach \\- " PURPOSE "\n"
         ".SH SYNOPSIS\n.B reach\n.I COMMAND\n.RI [ ARGUMENTS ]\n"
         ".SH DESCRIPTION\n"
         "Scores a reach-to-grasp video with a neural network, tracks the arm in 3D, and plans "
         "exercises.\n"
         "A score is worth what its weights are, and no clinical weights come with it.\n.PP\n"
         "A VIDEO is a file, or a folder of PNGs.\n"
         "Results go to standard output, and progress and errors to standard error.\n"
         "An output file appears whole or not at all.");
    for (const command_group *g = command_groups; g->heading; g++) {
        printf(".SH %s\n", g->heading);
        for (const command *const *c = g->commands; *c; c++)
            print_section(*c);
    }
    puts(".SH ENVIRONMENT\n.TP\n.B REACH_ISA\nForces avx512, avx2, neon or c.\n"
         ".SH EXIT STATUS\n"
         "0 for success; 1 if a comparison or some rows failed; 2 for bad usage or input; 3 if the "
         "computer lacks memory, threads or a library.");
}
