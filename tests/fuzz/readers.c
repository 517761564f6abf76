/* libFuzzer targets for the readers of tensors: READER is pickle, safetensors or npz. A ZIP's
 * checksums would stop most mutations, so pickles and .npy files are also given bare. */
#include <string.h>

#include "formats/checkpoint.h"
#include "formats/tensor_file.h"

#ifndef READER
#define READER "safetensors"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_bare_pickle(mapping file, reach_tensors *tensors) {
    checkpoint c = reach_checkpoint_start(1 << 20, NULL, tensors);
    const object *saved;
    if (reach_pickle_read(&c.pickle, &file, &saved, NULL) == REACH_OK &&
        reach_checkpoint_collect(&c, saved, NULL) == REACH_OK)
        for (size_t i = 0; i < c.pending.count; i++)
            reach_checkpoint_fill(&c, i, file, NULL);
    reach_checkpoint_free(&c);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static reach_context *context;
    reach_tensors *tensors;
    reach_error error;
    if ((!context && reach_context_create(&(reach_settings){1}, &context, NULL) != REACH_OK) ||
        reach_tensors_create(context, &tensors, NULL) != REACH_OK)
        __builtin_trap();
    const mapping file = {bytes, size};
    if (!strcmp(READER, "pickle") && size % 2)
        read_bare_pickle(file, tensors);
    else if (!strcmp(READER, "npz") && size && *bytes != 'P')
        reach_read_npy(file, "a", tensors, &error);
    else if (reach_read_tensors(file, NULL, tensors, &error) == REACH_OK)
        for (size_t i = 0; i < tensors->entries.count; i++) {
            const reach_tensor t = tensors->entries.items[i].tensor;
            reach_all_finite(NULL, t.data, reach_shape_count(t.shape)); /* touches every value */
        }
    reach_tensors_destroy(tensors);
    return 0;
}
