/* Float32 tensors, and named sets of them such as weights and dumps. */
#ifndef REACH_TENSOR_H
#define REACH_TENSOR_H

#include "context.h"

REACH_BEGIN

#define REACH_MAX_RANK 5
#define REACH_MAX_NAME 1024 /* bytes, with the final zero */

/* Axes are always listed in PyTorch's order; for video: batch, channels, time, height, width. */
typedef struct reach_shape {
    int rank;
    size_t dims[REACH_MAX_RANK];
} reach_shape;

/* Row-major values that the tensor does not own. */
typedef struct reach_tensor {
    reach_shape shape;
    const float *data;
} reach_tensor;

/* The number of values in a shape, or SIZE_MAX if that is more than 2^36. */
REACH_API size_t reach_shape_count(reach_shape shape);
REACH_API bool reach_shape_equal(reach_shape a, reach_shape b);

/* Tensors by name, in the order added, with text metadata. Threads may read a set at once. */
typedef struct reach_tensors reach_tensors;

REACH_API reach_status reach_tensors_create(reach_context *context, reach_tensors **tensors,
                                            reach_error *error);
REACH_API void reach_tensors_destroy(reach_tensors *tensors);

/* Adds a tensor whose data the caller keeps alive for as long as the set. Names must differ. */
REACH_API reach_status reach_tensors_add(reach_tensors *tensors, const char *name,
                                         reach_tensor tensor, reach_error *error);
/* Adds a tensor that the set owns, and gives its memory to the caller to fill. */
REACH_API reach_status reach_tensors_allocate(reach_tensors *tensors, const char *name,
                                              reach_shape shape, float **data, reach_error *error);

REACH_API size_t reach_tensors_count(const reach_tensors *tensors);
/* NULL past the last tensor. */
REACH_API const char *reach_tensors_name(const reach_tensors *tensors, size_t index);
/* NULL if there is none. The pointer is valid until the set changes. */
REACH_API const reach_tensor *reach_tensors_find(const reach_tensors *tensors, const char *name);

/* Metadata is UTF-8, and is copied. A key that is not set gives NULL. */
REACH_API reach_status reach_tensors_set_text(reach_tensors *tensors, const char *key,
                                              const char *text, reach_error *error);
REACH_API const char *reach_tensors_text(const reach_tensors *tensors, const char *key);

/* Reads safetensors, an .npz, or a `torch.save` checkpoint, whose pickle is read as data and never
 * run. Other float types become float32, and integer tensors are passed over. A safetensors file
 * stays mapped, so it must not be overwritten in place while the set lives. */
REACH_API reach_status reach_tensors_load(reach_context *context, const char *path,
                                          reach_tensors **tensors, reach_error *error);
/* The same, for a `torch.save` file with its weights under `key`; "a.b" reaches into nested dicts.
 * With NULL they are searched for, and a doubt between several gives REACH_ERROR_UNSTATED.
 *
 * Such a set has these texts, where the file has them: `trained_on`, `provenance`, `config` and
 * `other_settings` (both JSON), `weights_key`, and `other_weights` (the keys that were not read).
 */
REACH_API reach_status reach_tensors_load_key(reach_context *context, const char *path,
                                              const char *key, reach_tensors **tensors,
                                              reach_error *error);
/* As `reach_tensors_load`, from a file's bytes, which must outlive the set. */
REACH_API reach_status reach_tensors_parse(reach_context *context, const void *bytes, size_t size,
                                           reach_tensors **tensors, reach_error *error);

#define REACH_FORMAT_TORCH_LEGACY "torch.save, before ZIP"

/* What a loaded set's file was like. The texts here are static. */
typedef struct reach_origin {
    const char *format;
    size_t passed_over; /* tensors that were not floats */
} reach_origin;

REACH_API reach_origin reach_tensors_origin(const reach_tensors *tensors);
/* "F32", "F16", "BF16" or "F64", as the file had it; NULL past the last tensor. */
REACH_API const char *reach_tensors_type(const reach_tensors *tensors, size_t index);

/* The name in a dump of what the whole network returned. */
#define REACH_DUMP_OUTPUT "output"

/* Makes a set that borrows the same data under other module paths, without the metadata.
 *
 * The wrappers `module` and `_orig_mod` go first. Then each rule "FROM=TO" in turn replaces FROM
 * wherever it is a run of whole names. "^FROM" matches only at the start, an empty TO removes the
 * names, and a TO of "-" removes the tensor. A dump's inputs and output keep their names. */
REACH_API reach_status reach_tensors_rename(const reach_tensors *tensors, const char *const rules[],
                                            size_t count, reach_tensors **renamed,
                                            reach_error *error);

/* Writes safetensors. Like every file that the library writes, it appears whole or not at all. */
REACH_API reach_status reach_tensors_save(const reach_tensors *tensors, const char *path,
                                          reach_error *error);

REACH_END
#endif
