/* What the pickle of a `torch.save` file says, whichever container holds it. */
#ifndef REACH_FORMATS_CHECKPOINT_H
#define REACH_FORMATS_CHECKPOINT_H

#include <jansson.h>

#include "formats/elements.h"
#include "formats/pickle.h"

/* Storages are named by a number or a memory address. */
typedef struct storage_key {
    char text[40];
} storage_key;

/* A tensor that is in the set, but whose values are still in its storage. */
typedef struct pending_tensor {
    storage_key key;
    stored_tensor stored;
    const char *name;
    float *values;
} pending_tensor;

typedef struct checkpoint {
    pickle pickle;
    reach_tensors *tensors;
    const char *key;   /* that holds the weights; NULL to search for it */
    json_t *settings;  /* all but `config`, by their paths */
    size_t bytes_left; /* of what the file may expand to */
    size_t visits;     /* to the items of dicts, which a pickle can share any number of times */
    LIST(pending_tensor) pending; /* sorted by key */
} checkpoint;

checkpoint reach_checkpoint_start(size_t most_bytes, const char *key, reach_tensors *tensors);
void reach_checkpoint_free(checkpoint *c);

/* Takes the weights from the saved object, and the texts that `reach_tensors_load_key` lists. */
reach_status reach_checkpoint_collect(checkpoint *c, const object *saved, reach_error *error);
reach_status reach_checkpoint_fill(const checkpoint *c, size_t index, mapping storage,
                                   reach_error *error);

/* Reads a persistent id. The type is NULL if it is unknown or the id is malformed. */
const element_type *reach_checkpoint_storage(const pickle *p, const object *persistent,
                                             storage_key *key);

/* Counts one more visit to an item; false once there have been too many. */
bool reach_checkpoint_visit(checkpoint *c);
bool reach_is_float_tensor(const pickle *p, const object *value);

typedef struct weights_home {
    const object *weights, *parent; /* both are the saved object, for weights at its top */
    char key[256];
} weights_home;

/* Chooses the weights, and lists the keys of any others. */
reach_status reach_checkpoint_search(checkpoint *c, const object *saved, weights_home *home,
                                     name_list *others, reach_error *error);

#endif
