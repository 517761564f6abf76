#include "reach/provenance.h"

#include <fnmatch.h>
#include <string.h>

#include "base/common.h"

static const struct {
    const char *name, *caution;
} provenances[] = {
    [REACH_PROVENANCE_UNKNOWN] = {"unknown",
                                  "These weights are not marked as clinical. Do not take "
                                  "the score as a patient's."},
    [REACH_PROVENANCE_UNTRAINED] = {"untrained",
                                    "These weights are untrained, so the score means nothing."},
    [REACH_PROVENANCE_SIMULATION] = {"simulation", "These weights learned from simulation. The "
                                                   "score says nothing about a patient."},
    [REACH_PROVENANCE_CLINICAL] = {"clinical", NULL},
};

const char *reach_provenance_name(reach_provenance provenance) {
    return (size_t)provenance < COUNT_OF(provenances) ? provenances[provenance].name : NULL;
}

/* The texts are those that `reach_model_seed` and the trainer write. */
static reach_provenance implied_by(const char *trained_on) {
    if (!strcmp(trained_on, "nothing"))
        return REACH_PROVENANCE_UNTRAINED;
    if (!fnmatch("simulation only: *", trained_on, 0) ||
        !fnmatch("* ([0-9]* of the videos are simulated)", trained_on, 0))
        return REACH_PROVENANCE_SIMULATION;
    return REACH_PROVENANCE_UNKNOWN;
}

reach_provenance reach_provenance_of(const char *name, const char *trained_on) {
    if (!name || !*name)
        return implied_by(trained_on ? trained_on : "");
    for (size_t i = 0; i < COUNT_OF(provenances); i++)
        if (!strcmp(name, provenances[i].name))
            return (reach_provenance)i;
    return REACH_PROVENANCE_UNKNOWN;
}

const char *reach_provenance_caution(reach_provenance provenance) {
    return provenances[reach_provenance_name(provenance) ? provenance : REACH_PROVENANCE_UNKNOWN]
        .caution;
}
