/* What a checkpoint says of itself in other programs' terms, which a conversion must not go
 * against.
 */
#ifndef REACH_MODELS_FOREIGN_H
#define REACH_MODELS_FOREIGN_H

#include <jansson.h>

#include "models/architecture.h"

/* Fails if the weights are those of a known family of networks that we do not run. */
reach_status reach_check_family(const reach_tensors *weights, reach_error *error);

/* Fails if any of `settings`, at any depth, describes another network than ours, or may be one of
 * our settings under another name and has another value. `stated` has our settings that were given
 * under their own names, and `chosen` all of them as they would be stored. Those that mean nothing
 * to us are added to `unused`. */
reach_status reach_check_foreign_settings(const json_t *settings, const json_t *stated,
                                          const json_t *chosen, name_list *unused,
                                          reach_error *error);

#endif
