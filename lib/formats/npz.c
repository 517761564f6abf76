/* NumPy's .npz: a ZIP of .npy files. Each is a magic string, a version, the length of a header that
 * is a Python dict as text, that header, and the elements. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/elements.h"
#include "formats/tensor_file.h"

enum { MAX_HEADER_BYTES = 10000 }; /* NumPy's own limit */

/* The text after a key's colon; empty if there is no such key. */
static const char *field(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "': ") : "";
}

static bool read_shape(const char *text, reach_shape *shape) {
    *shape = (reach_shape){0};
    if (*text++ != '(')
        return false;
    while (*text >= '0' && *text <= '9' && shape->rank < REACH_MAX_RANK) {
        char *end;
        shape->dims[shape->rank++] = strtoull(text, &end, 10);
        text = end + strspn(end, ", ");
    }
    return *text == ')' && reach_shape_count(*shape) != SIZE_MAX;
}

/* Leaves the elements in `file`. */
static bool take_header(mapping *file, char header[MAX_HEADER_BYTES + 1]) {
    if (file->size < 12 || memcmp(file->bytes, "\x93NUMPY", 6) != 0)
        return false;
    const size_t start = file->bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    memcpy(&length, file->bytes + 8, start - 8);
    if (length > MAX_HEADER_BYTES || length > file->size - start)
        return false;
    memcpy(header, file->bytes + start, length);
    header[length] = '\0';
    *file = (mapping){file->bytes + start + length, file->size - start - length};
    return true;
}

reach_status reach_read_npy(mapping file, const char *name, reach_tensors *tensors,
                            reach_error *error) {
    char header[MAX_HEADER_BYTES + 1], dtype[8] = "";
    if (!take_header(&file, header))
        return FAIL(error, REACH_ERROR_DATA, "the header of array '%s' is malformed", name);
    sscanf(field(header, "'descr"), "%7[^']", dtype);
    const element_type *type = reach_element_type(dtype);
    if (!type && (!*dtype || dtype[1] == 'f' || dtype[1] == 'c'))
        return FAIL(error, REACH_ERROR_DATA, "array '%s' has the unsupported type '%s'", name,
                    dtype);
    if (!type || !type->read) /* integers, text, or objects */
        return reach_tensors_pass_over(tensors, name, error);
    reach_shape shape;
    if (!read_shape(field(header, "'shape"), &shape))
        return FAIL(error, REACH_ERROR_DATA,
                    "the shape of array '%s' is malformed, too large, or of over %d axes", name,
                    REACH_MAX_RANK);
    stored_tensor stored = reach_stored_row_major(type, shape);
    for (int axis = 0; *field(header, "'fortran_order") == 'T' && axis < shape.rank; axis++)
        stored.strides[axis] = reach_shape_span(shape, 0, axis);
    if (!reach_stored_fits(&stored, file.size))
        return FAIL(error, REACH_ERROR_DATA, "array '%s' is cut short", name);
    float *values;
    TRY(reach_stored_allocate(tensors, name, &stored, &values, error));
    reach_stored_read(&stored, file.bytes, values);
    return REACH_OK;
}

reach_status reach_read_npz(archive *a, reach_tensors *tensors, reach_error *error) {
    static const char extension[] = ".npy";
    tensors->origin.format = "NumPy .npz";
    const zip_int64_t count = zip_get_num_entries(a->zip, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        const char *member = zip_get_name(a->zip, i, 0),
                   *dot = member ? strrchr(member, '.') : NULL;
        if (!dot || strcmp(dot, extension) != 0)
            return FAIL(error, REACH_ERROR_DATA,
                        "a ZIP archive, but neither a PyTorch checkpoint nor an .npz");
        char name[REACH_MAX_NAME];
        mapping bytes;
        snprintf(name, sizeof name, "%.*s", (int)(dot - member), member);
        TRY(reach_archive_read(a, member, &bytes, error));
        TRY(reach_read_npy(bytes, name, tensors, error));
    }
    return REACH_OK;
}
