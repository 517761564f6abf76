/* Tells rounding from a fault, by running each tap from the reference's values before it.
 *
 * Errors of rounding pile up from layer to layer, and some networks magnify them a thousandfold. In
 * isolation they do not pile up. What they can then come to is measured, by a second run into
 * which errors of the dump's precision are put at every step. */
#ifndef REACH_CLI_ROUNDING_H
#define REACH_CLI_ROUNDING_H

#include "comparison.h"
#include "taps.h"

typedef struct precision {
    const char *name;
    double relative, absolute; /* the most that one step rounds by */
    double tolerance;          /* an error that needs no closer look */
} precision;

/* The precision that the references were computed or stored in. Their values tell, since a dump of
 * a half-precision network is often saved as float32. */
const precision *precision_of(const tap *taps, size_t count);

typedef struct isolation {
    comparison reference; /* ours against the reference */
    comparison perturbed; /* the run with errors put in, against ours */
} isolation;

/* Fills in `found` for each tap. */
reach_status isolate_taps(tap_session *session, const precision *precision, isolation *found,
                          reach_error *error);

/* The largest relative error that rounding explains, in isolation. */
double rounding_limit(const isolation *found, const precision *precision);

#endif
