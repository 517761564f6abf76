/* Series over time as SVG, with the repetitions and their phases behind them. */
#ifndef REACH_CLI_PLOT_H
#define REACH_CLI_PLOT_H

#include "measures.h"

typedef struct plot {
    const time_series *over_time;
    size_t first, count;    /* of its columns, which share an axis */
    const json_t *measures; /* for the repetitions */
    bool marks_peaks;       /* on the first column */
    double low, high;       /* of the axis */
    double span_s, width;   /* across; the second is in pixels */
} plot;

/* Widens `*low` and `*high` to hold the plot's values. False if it has none. */
bool fit_plot(const plot *p, double *low, double *high);
void write_plot(FILE *out, const plot *p);
/* What the colours stand for: of the lines that have values, and of the phases. */
void write_line_legend(FILE *out, const plot *plots, size_t count);
void write_phase_legend(FILE *out, reach_task task);

#endif
