/* The parts of `reach eval`. */
#ifndef REACH_CLI_EVAL_H
#define REACH_CLI_EVAL_H

#include "../cli.h"

typedef struct confusion {
    size_t classes;
    size_t counts[REACH_MAX_SCORES][REACH_MAX_SCORES]; /* [label][score] */
} confusion;

/* grading.c */

/* How many pairs are from `least` to `most` points apart. */
size_t count_apart(const confusion *c, size_t least, size_t most);
/* Cohen's, with weights of |label - score| to the `power`. NaN if chance alone makes no errors. */
double weighted_kappa(const confusion *c, double power);
/* Wilson's 95% interval for a share of `count` independent trials, as an array. */
json_t *wilson_interval(double share, double count);
/* How many independent videos would tell as much as these, given that a patient's videos tend to be
 * right or wrong together. `patients` holds each one's [right, all]. */
double effective_count(json_t *patients, double share, double count);

/* confusion.c */

void print_confusion(const json_t *report);
/* As SVG. */
void draw_confusion(FILE *stream, const void *report);

#endif
