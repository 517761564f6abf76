/* `torch.save` before PyTorch 1.6: five pickles (a magic number, a version, facts of the system,
 * the saved object, and the storages' keys), then each storage as a 64-bit count and its elements.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/checkpoint.h"
#include "formats/tensor_file.h"

typedef struct storage {
    storage_key key; /* first, so that a key can stand for it in a search */
    size_t element_bytes;
    mapping bytes;
} storage;

typedef LIST(storage) storage_list;

static int by_key(const void *a, const void *b) {
    return strcmp(((const storage_key *)a)->text, ((const storage_key *)b)->text);
}

static storage *find(const storage_list *storages, const storage_key *key) {
    return storages->count ? bsearch(key, storages->items, storages->count, sizeof(storage), by_key)
                           : NULL;
}

/* An optimiser's storages are listed too, since their sizes are needed to step over them. */
static reach_status list_storages(const pickle *p, storage_list *storages, reach_error *error) {
    for (object_id id = 0; id < p->objects.count; id++) {
        storage found = {0};
        const element_type *type = reach_checkpoint_storage(p, object_at(p, id), &found.key);
        found.element_bytes = type ? type->bytes : 0;
        if (type && !LIST_PUSH(p->context, *storages, found))
            return OUT_OF_MEMORY(error);
    }
    if (storages->count)
        qsort(storages->items, storages->count, sizeof(storage), by_key);
    return REACH_OK;
}

static reach_status locate_storages(const pickle *p, const object *keys, mapping rest,
                                    const storage_list *storages, reach_error *error) {
    for (uint32_t at = keys->first; at;) {
        storage_key key;
        storage *s = reach_pickle_text(next_item(p, &at), key.text, sizeof key.text)
                         ? find(storages, &key)
                         : NULL;
        if (!s)
            return FAIL(error, REACH_ERROR_DATA, "it has a storage of an unsupported type");
        uint64_t count = UINT64_MAX;
        if (rest.size >= sizeof count)
            memcpy(&count, rest.bytes, sizeof count);
        if (count > (rest.size - sizeof count) / s->element_bytes || rest.size < sizeof count)
            return FAIL(error, REACH_ERROR_DATA, "the file is cut short");
        s->bytes = (mapping){rest.bytes + sizeof count, count * s->element_bytes};
        rest = (mapping){s->bytes.bytes + s->bytes.size, rest.size - sizeof count - s->bytes.size};
    }
    return REACH_OK;
}

static reach_status read_parts(mapping rest, checkpoint *c, storage_list *storages,
                               reach_error *error) {
    const object *root;
    for (int i = 0; i < 4; i++)
        TRY(reach_pickle_read(&c->pickle, &rest, &root, error));
    TRY(reach_checkpoint_collect(c, root, error));
    TRY(list_storages(&c->pickle, storages, error));
    TRY(reach_pickle_read(&c->pickle, &rest, &root, error));
    TRY(locate_storages(&c->pickle, root, rest, storages, error));
    for (size_t i = 0; i < c->pending.count; i++) {
        const pending_tensor *tensor = &c->pending.items[i];
        const storage *s = find(storages, &tensor->key);
        TRY(reach_checkpoint_fill(c, i, s ? s->bytes : (mapping){NULL, 0}, error));
    }
    return REACH_OK;
}

reach_status reach_read_torch_legacy(mapping file, const char *key, reach_tensors *tensors,
                                     reach_error *error) {
    tensors->origin.format = REACH_FORMAT_TORCH_LEGACY;
    checkpoint c = reach_checkpoint_start(expansion_limit(file), key, tensors);
    storage_list storages = {0};
    const reach_status status = read_parts(file, &c, &storages, error);
    reach_free(tensors->context, storages.items);
    reach_checkpoint_free(&c);
    return status;
}
