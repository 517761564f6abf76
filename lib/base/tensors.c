#include "base/tensors.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_TENSORS = 1 << 16, MAX_TEXTS = 4096 };

size_t reach_shape_count(reach_shape shape) {
    if (shape.rank < 0 || shape.rank > REACH_MAX_RANK)
        return SIZE_MAX;
    size_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (__builtin_mul_overflow(count, shape.dims[axis], &count) || count > UINT64_C(1) << 36)
            return SIZE_MAX;
    return count;
}

size_t reach_shape_span(reach_shape shape, int first, int end) {
    size_t count = 1;
    for (int axis = first; axis < end; axis++)
        count *= shape.dims[axis];
    return count;
}

bool reach_shape_equal(reach_shape a, reach_shape b) {
    return a.rank == b.rank && !memcmp(a.dims, b.dims, a.rank * sizeof *a.dims);
}

shape_text reach_shape_text(reach_shape shape) {
    shape_text out = {"["};
    size_t length = 1;
    for (int axis = 0; axis < shape.rank && axis < REACH_MAX_RANK; axis++)
        length += snprintf(out.text + length, sizeof out.text - length, "%s%zu", axis ? ", " : "",
                           shape.dims[axis]);
    out.text[length] = ']';
    return out;
}

void reach_list_name(name_list *list, const char *name) {
    enum { MAX_SHOWN = 300 }; /* so that the first always fits */
    const size_t length = strlen(list->text);
    if (list->listed == list->count++ && length + strnlen(name, MAX_SHOWN) + 3 < sizeof list->text)
        snprintf(list->text + length, sizeof list->text - length, "%s%.*s",
                 list->listed++ ? ", " : "", MAX_SHOWN, name);
}

reach_error reach_name_list_text(const name_list *list) {
    reach_error text;
    if (list->count > list->listed)
        reach_error_set(&text, "%s and %zu more", list->text, list->count - list->listed);
    else
        reach_error_set(&text, "%s", list->text);
    return text;
}

reach_status reach_tensors_create(reach_context *context, reach_tensors **tensors,
                                  reach_error *error) {
    *tensors = reach_allocate_zeroed(context, 1, sizeof **tensors);
    if (!*tensors)
        return OUT_OF_MEMORY(error);
    (*tensors)->context = context;
    (*tensors)->origin.format = "memory";
    return REACH_OK;
}

void reach_tensors_destroy(reach_tensors *tensors) {
    if (!tensors)
        return;
    const reach_context *context = tensors->context;
    for (size_t i = 0; i < tensors->entries.count; i++) {
        reach_free(context, tensors->entries.items[i].name);
        reach_free(context, tensors->entries.items[i].owned);
    }
    for (size_t i = 0; i < tensors->texts.count; i++) {
        reach_free(context, tensors->texts.items[i].key);
        reach_free(context, tensors->texts.items[i].text);
    }
    for (size_t i = 0; i < tensors->non_floats.count; i++)
        reach_free(context, tensors->non_floats.items[i]);
    if (tensors->file.bytes)
        munmap((void *)tensors->file.bytes, tensors->file.size);
    reach_free(context, tensors->entries.items);
    reach_free(context, tensors->texts.items);
    reach_free(context, tensors->non_floats.items);
    reach_free(context, tensors->slots);
    reach_free(context, tensors);
}

/* The slot that holds `name`, or the empty one where it belongs. The hash is FNV-1a. */
static size_t *slot_of(const reach_tensors *tensors, const char *name) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *c = name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * UINT64_C(0x100000001b3);
    for (;; hash++) {
        size_t *slot = &tensors->slots[hash % tensors->slot_count];
        if (!*slot || !strcmp(tensors->entries.items[*slot - 1].name, name))
            return slot;
    }
}

static bool reserve_slot(reach_tensors *tensors) {
    if (2 * tensors->entries.count < tensors->slot_count)
        return true;
    const size_t count = 4 * tensors->entries.count + 61;
    size_t *slots = reach_allocate_zeroed(tensors->context, count, sizeof *slots);
    if (!slots)
        return false;
    reach_free(tensors->context, tensors->slots);
    tensors->slots = slots;
    tensors->slot_count = count;
    for (size_t i = 0; i < tensors->entries.count; i++)
        *slot_of(tensors, tensors->entries.items[i].name) = i + 1;
    return true;
}

static reach_status check_size(const char *name, reach_shape shape, reach_error *error) {
    if (reach_shape_count(shape) == SIZE_MAX)
        return FAIL(error, REACH_ERROR_DATA, "tensor '%s' is too large: %s", name,
                    reach_shape_text(shape).text);
    return REACH_OK;
}

reach_status reach_tensors_add(reach_tensors *tensors, const char *name, reach_tensor tensor,
                               reach_error *error) {
    TRY(check_size(name, tensor.shape, error));
    if (!tensor.data)
        return FAIL(error, REACH_ERROR_ARGUMENT, "tensor '%s' has no data", name);
    if (tensors->entries.count == MAX_TENSORS)
        return FAIL(error, REACH_ERROR_DATA, "it has more than %d tensors", MAX_TENSORS);
    if (!reserve_slot(tensors))
        return OUT_OF_MEMORY(error);
    size_t *slot = slot_of(tensors, name);
    if (*slot)
        return FAIL(error, REACH_ERROR_DATA, "two tensors are named '%s'", name);
    char *copy = reach_copy_text(tensors->context, name, strlen(name));
    if (!copy ||
        !LIST_PUSH(tensors->context, tensors->entries, (named_tensor){copy, tensor, NULL, "F32"})) {
        reach_free(tensors->context, copy);
        return OUT_OF_MEMORY(error);
    }
    *slot = tensors->entries.count;
    return REACH_OK;
}

reach_status reach_tensors_allocate(reach_tensors *tensors, const char *name, reach_shape shape,
                                    float **data, reach_error *error) {
    *data = NULL;
    TRY(check_size(name, shape, error));
    float *values = reach_allocate(tensors->context, reach_shape_count(shape), sizeof *values);
    if (!values)
        return OUT_OF_MEMORY(error);
    const reach_status status =
        reach_tensors_add(tensors, name, (reach_tensor){shape, values}, error);
    if (status == REACH_OK)
        *data = tensors->entries.items[tensors->entries.count - 1].owned = values;
    else
        reach_free(tensors->context, values);
    return status;
}

reach_status reach_tensors_pass_over(reach_tensors *tensors, const char *name, reach_error *error) {
    if (tensors->non_floats.count == MAX_TENSORS)
        return FAIL(error, REACH_ERROR_DATA, "it has more than %d tensors", MAX_TENSORS);
    char *copy = reach_copy_text(tensors->context, name, strlen(name));
    if (!copy || !LIST_PUSH(tensors->context, tensors->non_floats, copy)) {
        reach_free(tensors->context, copy);
        return OUT_OF_MEMORY(error);
    }
    tensors->origin.passed_over++;
    return REACH_OK;
}

bool reach_is_batch_counter(const char *name) {
    const char *dot = strrchr(name, '.');
    return !strcmp(dot ? dot + 1 : name, "num_batches_tracked");
}

size_t reach_tensors_count(const reach_tensors *tensors) {
    return tensors->entries.count;
}

const char *reach_tensors_name(const reach_tensors *tensors, size_t index) {
    return index < tensors->entries.count ? tensors->entries.items[index].name : NULL;
}

reach_origin reach_tensors_origin(const reach_tensors *tensors) {
    return tensors->origin;
}

const char *reach_tensors_type(const reach_tensors *tensors, size_t index) {
    return index < tensors->entries.count ? tensors->entries.items[index].stored_type : NULL;
}

size_t reach_tensors_index(const reach_tensors *tensors, const char *name) {
    return tensors && tensors->slots ? *slot_of(tensors, name) - 1 : SIZE_MAX;
}

const reach_tensor *reach_tensors_find(const reach_tensors *tensors, const char *name) {
    const size_t index = reach_tensors_index(tensors, name);
    return index == SIZE_MAX ? NULL : &tensors->entries.items[index].tensor;
}

static named_text *find_text(const reach_tensors *tensors, const char *key) {
    for (size_t i = 0; i < tensors->texts.count; i++)
        if (!strcmp(tensors->texts.items[i].key, key))
            return &tensors->texts.items[i];
    return NULL;
}

reach_status reach_tensors_set_text(reach_tensors *tensors, const char *key, const char *text,
                                    reach_error *error) {
    const reach_context *context = tensors->context;
    named_text *entry = find_text(tensors, key);
    if (!entry && tensors->texts.count == MAX_TEXTS)
        return FAIL(error, REACH_ERROR_DATA, "more than %d metadata entries", MAX_TEXTS);
    named_text fresh = {reach_copy_text(context, key, strlen(key)),
                        reach_copy_text(context, text, strlen(text))};
    const bool stored =
        fresh.key && fresh.text && (entry || LIST_PUSH(context, tensors->texts, fresh));
    if (stored && !entry)
        return REACH_OK;
    const named_text unused = stored ? *entry : fresh;
    if (stored)
        *entry = fresh;
    reach_free(context, unused.key);
    reach_free(context, unused.text);
    return stored ? REACH_OK : OUT_OF_MEMORY(error);
}

const char *reach_tensors_text(const reach_tensors *tensors, const char *key) {
    const named_text *entry = find_text(tensors, key);
    return entry ? entry->text : NULL;
}

void reach_tensors_evict(const reach_tensors *tensors, const float *data, size_t count) {
    const size_t offset = (uintptr_t)data - (uintptr_t)tensors->file.bytes;
    if (offset >= tensors->file.size)
        return;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), first = offset / page * page;
    madvise((void *)(tensors->file.bytes + first), offset + count * sizeof *data - first,
            MADV_DONTNEED);
}

typedef struct finite_job {
    const float *data;
    size_t count, parts;
    atomic_bool *finite;
} finite_job;

static void check_finite(const void *argument, size_t task, size_t worker) {
    (void)worker;
    const finite_job *job = argument;
    const range part = even_part(job->count, job->parts, task);
    /* Adding one to a full exponent carries into the sign bit. This form vectorises. */
    uint32_t carries = 0;
    for (size_t i = part.first; i < part.first + part.count; i++) {
        uint32_t bits;
        memcpy(&bits, &job->data[i], sizeof bits);
        carries |= (bits & 0x7f800000) + 0x00800000;
    }
    if (carries >> 31)
        *job->finite = false;
}

bool reach_all_finite(const reach_context *context, const float *data, size_t count) {
    atomic_bool finite = true;
    const finite_job job = {data, count, divide_up(count, 1 << 16), &finite};
    reach_parallel(context, job.parts, check_finite, &job);
    return finite;
}
