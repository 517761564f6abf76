#include "base/fit.h"

#include <math.h>
#include <stdlib.h>

bool reach_solve(least_squares *problem, double ridge, double *x) {
    const size_t n = problem->unknowns;
    double(*l)[MOST_UNKNOWNS] = problem->matrix;
    for (size_t i = 0; i < n; i++) {
        const double diagonal = l[i][i] += ridge;
        x[i] = problem->right[i];
        for (size_t j = 0; j < i; j++) {
            for (size_t k = 0; k < j; k++)
                l[i][j] -= l[i][k] * l[j][k];
            l[i][j] /= l[j][j];
            l[i][i] -= l[i][j] * l[i][j];
            x[i] -= l[i][j] * x[j];
        }
        if (!(l[i][i] > 1e-13 * diagonal))
            return false;
        l[i][i] = sqrt(l[i][i]);
        x[i] /= l[i][i];
    }
    for (size_t i = n; i--;) {
        for (size_t j = i + 1; j < n; j++)
            x[i] -= l[j][i] * x[j];
        x[i] /= l[i][i];
    }
    return true;
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double reach_quantile(double *values, size_t count, double part) {
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            const double value = values[i];
            values[i] = NAN;
            values[known++] = value;
        }
    if (!known)
        return NAN;
    qsort(values, known, sizeof *values, ascending);
    const double at = part * (double)(known - 1), below = values[(size_t)at];
    return below + (at - floor(at)) * (values[(size_t)ceil(at)] - below);
}

double reach_median(double *values, size_t count) {
    return reach_quantile(values, count, 0.5);
}
