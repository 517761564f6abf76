/* safetensors: the length of a JSON header in 64 bits, the header, and the tensors' bytes. */
#include <string.h>

#include "formats/elements.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/tensor_file.h"

enum { MAX_HEADER_BYTES = 2 << 20 };

static bool read_shape(const json_t *dims, reach_shape *shape) {
    if (!json_is_array(dims) || json_array_size(dims) > REACH_MAX_RANK)
        return false;
    *shape = (reach_shape){(int)json_array_size(dims), {0}};
    for (int axis = 0; axis < shape->rank; axis++) {
        const json_t *size = json_array_get(dims, axis);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return false;
        shape->dims[axis] = json_integer_value(size);
    }
    return reach_shape_count(*shape) != SIZE_MAX;
}

/* `unclaimed` counts down the data's bytes, so that overlapping tensors cannot multiply them. */
static reach_status read_tensor(const char *name, json_t *entry, mapping data, size_t *unclaimed,
                                reach_tensors *tensors, reach_error *error) {
    const char *dtype;
    json_t *dims;
    json_int_t begin, end;
    reach_shape shape;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &dims, "data_offsets",
                    &begin, &end) != 0 ||
        begin < 0 || end < begin)
        return FAIL(error, REACH_ERROR_DATA, "the entry of tensor '%s' is malformed", name);
    if (!read_shape(dims, &shape))
        return FAIL(error, REACH_ERROR_DATA,
                    "the shape of tensor '%s' is malformed, too large, or of over %d axes", name,
                    REACH_MAX_RANK);
    const element_type *type = reach_element_type(dtype);
    if (!type)
        return FAIL(error, REACH_ERROR_DATA, "tensor '%s' has the unsupported type %s", name,
                    dtype);
    if ((size_t)end > data.size)
        return FAIL(error, REACH_ERROR_DATA, "the file is cut short, in or before tensor '%s'",
                    name);
    const size_t bytes = end - begin;
    if (bytes != reach_shape_count(shape) * type->bytes || bytes > *unclaimed)
        return FAIL(error, REACH_ERROR_DATA, "the offsets of tensor '%s' do not fit its shape",
                    name);
    *unclaimed -= bytes;
    if (!type->read)
        return reach_tensors_pass_over(tensors, name, error);

    const void *stored = data.bytes + begin;
    if (type->bytes == sizeof(float) && (uintptr_t)stored % sizeof(float) == 0)
        return reach_tensors_add(tensors, name, (reach_tensor){shape, stored}, error);
    float *values;
    const stored_tensor layout = reach_stored_row_major(type, shape);
    TRY(reach_stored_allocate(tensors, name, &layout, &values, error));
    reach_stored_read(&layout, stored, values);
    return reach_progress(tensors->context, REACH_STAGE_FILE,
                          1 - (double)*unclaimed / ((double)data.size + 1), error);
}

static reach_status read_entries(json_t *header, mapping data, reach_tensors *tensors,
                                 reach_error *error) {
    const char *name;
    json_t *entry;
    size_t unclaimed = data.size;
    json_object_foreach(json_object_get(header, "__metadata__"), name, entry) {
        if (json_is_string(entry))
            TRY(reach_tensors_set_text(tensors, name, json_string_value(entry), error));
    }
    json_object_foreach(header, name, entry) {
        if (strcmp(name, "__metadata__") != 0)
            TRY(read_tensor(name, entry, data, &unclaimed, tensors, error));
    }
    return REACH_OK;
}

reach_status reach_read_safetensors(mapping file, reach_tensors *tensors, reach_error *error) {
    tensors->origin.format = "safetensors";
    uint64_t length;
    memcpy(&length, file.bytes, sizeof length);
    if (length > MAX_HEADER_BYTES)
        return FAIL(error, REACH_ERROR_DATA, "the header claims more than the limit of %d bytes",
                    MAX_HEADER_BYTES);
    const size_t start = sizeof length + length;
    if (start > file.size)
        return FAIL(error, REACH_ERROR_DATA, "the file is cut short, in its header");
    json_t *header;
    TRY(reach_parse_json(file.bytes + sizeof length, length, JSON_REJECT_DUPLICATES, "the header",
                         &header, error));
    const reach_status status =
        read_entries(header, (mapping){file.bytes + start, file.size - start}, tensors, error);
    json_decref(header);
    return status;
}

static json_t *describe_tensor(reach_shape shape, json_int_t *offset) {
    json_t *dims = json_array();
    int failed = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        failed |= json_array_append_new(dims, json_integer((json_int_t)shape.dims[axis]));
    const json_int_t begin = *offset;
    *offset += (json_int_t)(reach_shape_count(shape) * sizeof(float));
    return json_pack("{s:s, s:o, s:[II]}", "dtype", failed ? NULL : "F32", "shape", dims,
                     "data_offsets", begin, *offset);
}

static json_t *describe(const reach_tensors *tensors) {
    json_t *header = json_object(), *texts = json_object();
    int failed = 0;
    for (size_t i = 0; i < tensors->texts.count; i++)
        failed |= json_object_set_new(texts, tensors->texts.items[i].key,
                                      json_string(tensors->texts.items[i].text));
    failed |= json_object_set_new(header, "__metadata__", texts);
    json_int_t offset = 0;
    for (size_t i = 0; i < tensors->entries.count; i++) {
        const named_tensor *entry = &tensors->entries.items[i];
        failed |=
            json_object_set_new(header, entry->name, describe_tensor(entry->tensor.shape, &offset));
    }
    if (failed)
        json_decref(header);
    return failed ? NULL : header;
}

static reach_status write_safetensors(FILE *stream, const void *contents, reach_error *error) {
    const reach_tensors *tensors = contents;
    errno = 0;
    json_t *header = describe(tensors);
    const size_t text_bytes = json_dumpb(header, NULL, 0, JSON_COMPACT);
    if (!text_bytes || text_bytes > MAX_HEADER_BYTES - CACHE_LINE) {
        const bool out_of_memory = !text_bytes && errno == ENOMEM;
        json_decref(header);
        if (out_of_memory)
            return OUT_OF_MEMORY(error);
        return FAIL(error, REACH_ERROR_DATA, "names and metadata must be UTF-8, and under %d bytes",
                    MAX_HEADER_BYTES);
    }
    /* Spaces after the header align the data. */
    const uint64_t length = round_up(sizeof length + text_bytes, CACHE_LINE) - sizeof length;
    fwrite(&length, sizeof length, 1, stream);
    const int failed = json_dumpf(header, stream, JSON_COMPACT);
    json_decref(header);
    for (size_t i = text_bytes; i < length; i++)
        fputc(' ', stream);
    for (size_t i = 0; i < tensors->entries.count; i++) {
        const reach_tensor *tensor = &tensors->entries.items[i].tensor;
        fwrite(tensor->data, sizeof(float), reach_shape_count(tensor->shape), stream);
    }
    return failed ? OUT_OF_MEMORY(error) : REACH_OK;
}

reach_status reach_tensors_save(const reach_tensors *tensors, const char *path,
                                reach_error *error) {
    return reach_file_write(path, write_safetensors, tensors, error);
}
