/* What a model's weights learned from, which decides what its scores may be used for. */
#ifndef REACH_PROVENANCE_H
#define REACH_PROVENANCE_H

#include "status.h"

REACH_BEGIN

typedef enum reach_provenance {
    REACH_PROVENANCE_UNKNOWN,
    REACH_PROVENANCE_UNTRAINED,
    REACH_PROVENANCE_SIMULATION, /* in whole or in part */
    REACH_PROVENANCE_CLINICAL,   /* patients' videos, on the word of the model's maker */
} reach_provenance;

/* "unknown", "untrained", "simulation" or "clinical"; NULL for any other value. */
REACH_API const char *reach_provenance_name(reach_provenance provenance);

/* The provenance of a model file or of a stored score, from its two texts; either may be NULL.
 *
 * `name` decides, and one that is none of the four gives unknown. Where there is no name, the
 * `trained_on` of seeded and of simulation-trained weights is recognised. Nothing else in that text
 * counts, so it never gives clinical. */
REACH_API reach_provenance reach_provenance_of(const char *name, const char *trained_on);

/* A sentence to show beside a score, on why it is not clinical; NULL if it is. */
REACH_API const char *reach_provenance_caution(reach_provenance provenance);

REACH_END
#endif
