/* What the rest of the library needs to know of shapes and tensor sets. */
#ifndef REACH_BASE_TENSORS_H
#define REACH_BASE_TENSORS_H

#include "base/context.h"
#include "reach/tensor.h"

typedef struct named_tensor {
    char *name;
    reach_tensor tensor;
    float *owned;
    const char *stored_type;
} named_tensor;

typedef struct named_text {
    char *key, *text;
} named_text;

/* A read-only file in memory. */
typedef struct mapping {
    const uint8_t *bytes;
    size_t size;
} mapping;

struct reach_tensors {
    reach_context *context;
    LIST(named_tensor) entries;
    LIST(named_text) texts;
    LIST(char *) non_floats; /* the names of the file's other tensors */
    size_t *slots;           /* an open hash table of entry indices plus one */
    size_t slot_count;
    mapping file; /* unmapped with the set */
    reach_origin origin;
};

/* SIZE_MAX if there is none. */
size_t reach_tensors_index(const reach_tensors *tensors, const char *name);

/* Notes a tensor that is not of floats, and so cannot be in the set. */
reach_status reach_tensors_pass_over(reach_tensors *tensors, const char *name, reach_error *error);

/* A batch norm's count of its training steps, which has no bearing on its result. */
bool reach_is_batch_counter(const char *name);

/* Gives a mapped tensor's pages back to the system. It stays readable. */
void reach_tensors_evict(const reach_tensors *tensors, const float *data, size_t count);

bool reach_all_finite(const reach_context *context, const float *data, size_t count);

/* The product of the axes from `first` to `end` - 1. */
size_t reach_shape_span(reach_shape shape, int first, int end);

typedef struct shape_text {
    char text[REACH_MAX_RANK * 22 + 3];
} shape_text;

/* For messages: "[1, 3, 7]". */
shape_text reach_shape_text(reach_shape shape);

/* The first few of some names, for a message. Start from zeros. */
typedef struct name_list {
    char text[400];
    size_t listed, count;
} name_list;

void reach_list_name(name_list *list, const char *name);
/* "a, b and 3 more" */
reach_error reach_name_list_text(const name_list *list);

#endif
