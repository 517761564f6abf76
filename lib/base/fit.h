/* Small fits: linear least squares by the normal equations, and the median. */
#ifndef REACH_BASE_FIT_H
#define REACH_BASE_FIT_H

#include "base/common.h"

enum { MOST_UNKNOWNS = 16 };

/* Start it as {unknowns}. Only the lower triangle of the matrix is kept. */
typedef struct least_squares {
    size_t unknowns;
    double matrix[MOST_UNKNOWNS][MOST_UNKNOWNS], right[MOST_UNKNOWNS];
} least_squares;

/* Asks that row . x = target, where the row covers `count` unknowns from `first` on. */
static inline void add_equation(least_squares *problem, size_t first, size_t count,
                                const double *row, double target, double weight) {
    for (size_t i = 0; i < count; i++) {
        const double weighted = weight * row[i];
        for (size_t j = 0; j <= i; j++)
            problem->matrix[first + i][first + j] += weighted * row[j];
        problem->right[first + i] += weighted * target;
    }
}

/* By Cholesky's method, with `ridge` added to the diagonal. It spoils the problem. False if the
 * equations leave x open. */
bool reach_solve(least_squares *problem, double ridge, double *x);

/* It reorders the values, of which there is at least one. */
double reach_median(double *values, size_t count);
/* Of the values that are not NaN, interpolated; NaN without any. It reorders them. */
double reach_quantile(double *values, size_t count, double part);

#endif
