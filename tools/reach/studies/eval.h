/* The parts of `reach eval`. */
#ifndef REACH_CLI_EVAL_H
#define REACH_CLI_EVAL_H

#include "units.h"

typedef struct confusion {
    size_t classes;
    size_t counts[REACH_MAX_SCORES][REACH_MAX_SCORES]; /* [label][score] */
} confusion;

/* pooling.c */

/* The rows of all the files. */
typedef struct pooled {
    size_t rows, summary_rows, without_score, withheld, without_label;
    /* The rest is of the rows that have both a label and a score. */
    size_t compared, without_patient, repeated;
    observation *pairs; /* x is the label, and y the score */
    size_t units;       /* patients if any row names one; otherwise videos */
    confusion confusion;
    double loss; /* Poly-1, summed */
    size_t loss_rows;
    json_t *trained_on; /* a set */
    bool provenances[REACH_PROVENANCE_CLINICAL + 1];
    json_t *files; /* each one's accuracy */
} pooled;

/* Reads the operands, and follows --classes, --epsilon and --partial. Free the result even after a
 * failure. */
reach_status pool_scores(const invocation *call, pooled *all, reach_error *error);
void pooled_free(pooled *all);

/* grading.c */

/* How many pairs are from `least` to `most` points apart. */
size_t count_apart(const confusion *c, size_t least, size_t most);
/* Cohen's, with weights of |label - score| to the `power`. NaN if chance alone makes no errors. */
double weighted_kappa(const confusion *c, double power);
/* Wilson's 95% interval for a share of `count` independent trials, as an array. */
json_t *wilson_interval(double share, double count);
/* How many independent videos would tell as much as these, given that a unit's videos tend to be
 * right or wrong together. */
reach_status effective_count(const pooled *all, double accuracy, double *count, reach_error *error);

/* confusion.c */

void print_confusion(const json_t *report);
/* As SVG. */
void draw_confusion(FILE *stream, const void *report);

#endif
