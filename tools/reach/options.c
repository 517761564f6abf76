#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static const option_spec help_option = {"help", NULL, "show this help", 'h', false};

const option_spec *spec_at(const command *c, size_t index) {
    if (index < MAX_OPTIONS && c->options[index].name)
        return &c->options[index];
    return !index || c->options[index - 1].name ? &help_option : NULL;
}

static int code_of(const option_spec *spec, size_t index) {
    return spec->letter ? spec->letter : 256 + (int)index;
}

static reach_status read_options(invocation *call, int argc, char **argv, reach_error *error) {
    const command *c = call->command;
    struct option longs[MAX_OPTIONS + 2] = {{0}};
    char letters[2 * MAX_OPTIONS + 4] = ":", *end = letters + 1;
    const option_spec *spec;
    for (size_t i = 0; (spec = spec_at(c, i)); i++) {
        longs[i] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                   code_of(spec, i)};
        if (spec->letter)
            *end++ = spec->letter;
        if (spec->letter && spec->value)
            *end++ = ':';
    }
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        size_t i = 0;
        while ((spec = spec_at(c, i)) && code_of(spec, i) != code)
            i++;
        if (!spec)
            return USAGE_ERROR(error, "%s '%s'; see 'reach %s --help'",
                               code == ':' ? "a value must follow" : "unknown option",
                               argv[optind - 1], c->name);
        if (call->given_count == MAX_GIVEN)
            return USAGE_ERROR(error, "at most %d options can be given", MAX_GIVEN);
        call->given[call->given_count].spec = spec;
        call->given[call->given_count++].value = spec->value ? optarg : "";
    }
    call->operands = argv + optind;
    call->operand_count = argc - optind;
    return REACH_OK;
}

reach_status parse_arguments(invocation *call, int argc, char **argv, reach_error *error) {
    const command *c = call->command;
    TRY(read_options(call, argc, argv, error));
    if (option(call, "help"))
        return REACH_OK;
    if (call->operand_count < c->least_operands || call->operand_count > c->most_operands)
        return USAGE_ERROR(error, "usage: reach %s %s", c->name, c->usage);
    const option_spec *spec;
    for (size_t i = 0; (spec = spec_at(c, i)); i++)
        if (spec->required && !option(call, spec->name))
            return USAGE_ERROR(error, "%s needs --%s %s: %s", c->name, spec->name, spec->value,
                               spec->help);
    return REACH_OK;
}

void print_help(const command *c) {
    printf("%s.\n\nUsage: reach %s %s\n\n", c->summary, c->name, c->usage);
    const option_spec *spec;
    for (size_t i = 0; (spec = spec_at(c, i)); i++) {
        char letter[] = "-?,", name[64];
        letter[1] = spec->letter;
        snprintf(name, sizeof name, "%s %s", spec->name, spec->value ? spec->value : "");
        printf("  %3s --%-19s %s\n", spec->letter ? letter : "", name, spec->help);
    }
    printf("\nExample: reach %s %s\n", c->name, c->example);
}

const char *option_at(const invocation *call, const char *name, size_t index) {
    for (size_t i = 0; i < call->given_count; i++)
        if (!strcmp(call->given[i].spec->name, name) && !index--)
            return call->given[i].value;
    return NULL;
}

size_t option_all(const invocation *call, const char *name, const char *values[MAX_GIVEN]) {
    size_t count = 0;
    for (const char *value; (value = option_at(call, name, count)); count++)
        values[count] = value;
    return count;
}

const char *option(const invocation *call, const char *name) {
    for (size_t i = call->given_count; i--;)
        if (!strcmp(call->given[i].spec->name, name))
            return call->given[i].value;
    return NULL;
}

reach_status option_numbers(const invocation *call, const char *name, double *numbers,
                            size_t *count, reach_error *error) {
    const char *const text = option(call, name);
    const size_t most = *count;
    *count = 0;
    for (const char *at = text; at;) {
        char *end;
        const double number = strtod(at, &end);
        if (end == at || !isfinite(number) || (*end && *end != ',') || *count == most)
            return USAGE_ERROR(error, "--%s takes %s, not '%s'", name,
                               most > 1 ? "a few numbers with commas between them" : "a number",
                               text);
        numbers[(*count)++] = number;
        at = *end ? end + 1 : NULL;
    }
    return REACH_OK;
}

reach_status option_positive(const invocation *call, const char *name, double *number,
                             reach_error *error) {
    size_t count = 1;
    TRY(option_numbers(call, name, number, &count, error));
    return count && *number <= 0 ? USAGE_ERROR(error, "--%s must be above 0", name) : REACH_OK;
}

reach_status option_whole(const invocation *call, const char *name, size_t least, size_t most,
                          size_t *number, reach_error *error) {
    double given = 0;
    size_t count = 1;
    TRY(option_numbers(call, name, &given, &count, error));
    if (count && (given != floor(given) || given < (double)least || given > (double)most))
        return USAGE_ERROR(error, "--%s must be a whole number from %zu to %zu", name, least, most);
    if (count)
        *number = (size_t)given;
    return REACH_OK;
}

reach_status option_choice(const invocation *call, const char *name, const char *const *choices,
                           int *index, reach_error *error) {
    const char *given = option(call, name);
    char all[128] = "";
    for (int i = 0; given && choices[i]; i++) {
        if (!strcasecmp(given, choices[i])) {
            *index = i;
            return REACH_OK;
        }
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s",
                 !i               ? ""
                 : choices[i + 1] ? ", "
                                  : " or ",
                 choices[i]);
    }
    return given ? USAGE_ERROR(error, "--%s takes %s, not '%s'", name, all, given) : REACH_OK;
}

reach_status option_clips(const invocation *call, reach_clip_settings *clip, reach_error *error) {
    if (option(call, "clips") && !clip->runs)
        return USAGE_ERROR(error,
                           "--clips does not apply: this model's one clip spans the whole video");
    return option_whole(call, "clips", 1, REACH_MAX_CLIP_FRAMES / clip->frames, &clip->runs, error);
}

reach_status option_conversion(const invocation *call, const char *rules[MAX_GIVEN],
                               reach_convert_options *options, reach_error *error) {
    *options = (reach_convert_options){.preset = option(call, "preset"),
                                       .key = option(call, "key"),
                                       .renames = rules,
                                       .rename_count = option_all(call, "rename", rules)};
    TRY(option_whole(call, "frames", 1, REACH_MAX_CLIP_FRAMES, &options->frames, error));
    TRY(option_whole(call, "size", 1, REACH_MAX_CLIP_SIZE, &options->size, error));
    return option_whole(call, "heads", 1, INT32_MAX, &options->heads, error);
}
