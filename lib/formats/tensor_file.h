/* The readers behind `reach_tensors_load`. Each fills an empty set from a file's bytes. */
#ifndef REACH_FORMATS_TENSOR_FILE_H
#define REACH_FORMATS_TENSOR_FILE_H

#include "formats/archive.h"

/* Tells the format from the first bytes. Tensors may point into the file. `key` may be NULL. */
reach_status reach_read_tensors(mapping file, const char *key, reach_tensors *tensors,
                                reach_error *error);

reach_status reach_read_safetensors(mapping file, reach_tensors *tensors, reach_error *error);
reach_status reach_read_npz(archive *a, reach_tensors *tensors, reach_error *error);
reach_status reach_read_npy(mapping file, const char *name, reach_tensors *tensors,
                            reach_error *error);
reach_status reach_read_torch_zip(archive *a, const char *pickle_name, const char *key,
                                  reach_tensors *tensors, reach_error *error);
reach_status reach_read_torch_legacy(mapping file, const char *key, reach_tensors *tensors,
                                     reach_error *error);

/* How many bytes a file may come to in memory. Compression, half precision and shared storages all
 * make that more than its size, but never by this much. */
static inline size_t expansion_limit(mapping file) {
    return 64 * file.size + ((size_t)64 << 20);
}

#endif
