/* `torch.save` since PyTorch 1.6: a ZIP with FOLDER/data.pkl, and FOLDER/data/KEY a storage. */
#include <stdio.h>
#include <string.h>

#include "formats/checkpoint.h"
#include "formats/tensor_file.h"

static reach_status read_members(archive *a, const char *pickle_name, checkpoint *c,
                                 reach_error *error) {
    const int folder = (int)(strlen(pickle_name) - strlen("data.pkl"));
    char name[512];
    mapping bytes;

    snprintf(name, sizeof name, "%.*sconstants.pkl", folder, pickle_name);
    if (zip_name_locate(a->zip, name, 0) >= 0)
        return FAIL(error, REACH_ERROR_DATA,
                    "it is a TorchScript archive, not a checkpoint; save "
                    "torch.jit.load(path).state_dict()");

    snprintf(name, sizeof name, "%.*sbyteorder", folder, pickle_name);
    if (zip_name_locate(a->zip, name, 0) >= 0) {
        TRY(reach_archive_read(a, name, &bytes, error));
        if (bytes.size != strlen("little"))
            return FAIL(error, REACH_ERROR_DATA, "it was saved on a big-endian machine");
    }

    const object *saved;
    TRY(reach_archive_read(a, pickle_name, &bytes, error));
    TRY(reach_pickle_read(&c->pickle, &bytes, &saved, error));
    TRY(reach_checkpoint_collect(c, saved, error));
    for (size_t i = 0; i < c->pending.count; i++) {
        const pending_tensor *tensor = &c->pending.items[i];
        snprintf(name, sizeof name, "%.*sdata/%s", folder, pickle_name, tensor->key.text);
        if (i == 0 || strcmp(tensor->key.text, tensor[-1].key.text) != 0)
            TRY(reach_archive_read(a, name, &bytes, error));
        TRY(reach_checkpoint_fill(c, i, bytes, error));
    }
    return REACH_OK;
}

reach_status reach_read_torch_zip(archive *a, const char *pickle_name, const char *key,
                                  reach_tensors *tensors, reach_error *error) {
    tensors->origin.format = "torch.save";
    checkpoint c = reach_checkpoint_start(a->bytes_left, key, tensors);
    const reach_status status = read_members(a, pickle_name, &c, error);
    reach_checkpoint_free(&c);
    return status;
}
