/* What the pickle of a `torch.save` file says, whichever container holds it. */
#ifndef REACH_FORMATS_CHECKPOINT_H
#define REACH_FORMATS_CHECKPOINT_H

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
    size_t bytes_left; /* of what the file may expand to */
    size_t visits;     /* to the items of dicts, which a pickle can share any number of times */
    LIST(pending_tensor) pending; /* sorted by key */
} checkpoint;

checkpoint reach_checkpoint_start(size_t most_bytes, reach_tensors *tensors);
void reach_checkpoint_free(checkpoint *c);

/* Finds the weights, `config`, `trained_on` and `provenance` in the saved object. */
reach_status reach_checkpoint_collect(checkpoint *c, const object *saved, reach_error *error);
reach_status reach_checkpoint_fill(const checkpoint *c, size_t index, mapping storage,
                                   reach_error *error);

/* Reads a persistent id. The type is NULL if it is unknown or the id is malformed. */
const element_type *reach_checkpoint_storage(const pickle *p, const object *persistent,
                                             storage_key *key);
bool reach_copy_object_text(const object *o, char *to, size_t capacity);

#endif
