#include "formats/tensor_file.h"

#include <string.h>

#include "formats/file.h"

#define SIGNATURE(offset, bytes) offset, sizeof(bytes) - 1, bytes

/* What people have in hand when they think that they have a checkpoint. */
static const struct {
    size_t offset, size;
    const char *bytes, *what;
} other_files[] = {
    {SIGNATURE(0, "version https://git-lfs"),
     "a Git LFS pointer; the file that it stands for has not been fetched"},
    {SIGNATURE(0, "/annex/objects/"),
     "a git-annex pointer; the file that it stands for has not been fetched"},
    {SIGNATURE(0, "<"), "a web page; the download may have failed"},
    {SIGNATURE(0, "{"), "JSON, such as a config or the index of a sharded checkpoint"},
    {SIGNATURE(0, "\x1f\x8b"), "compressed with gzip; unpack it first"},
    {SIGNATURE(257, "ustar"), "a tar archive; unpack it first"},
    {SIGNATURE(0, "\x89HDF"), "an HDF5 file, as Keras writes"},
    {SIGNATURE(0, "GGUF"), "a GGUF file"},
    {SIGNATURE(4, "TFL3"), "a TensorFlow Lite model"},
    {SIGNATURE(3, "\7pytorch"), "an ONNX model; save the module's state_dict()"},
    {SIGNATURE(0, "\x93NUMPY"), "one NumPy array, with no name; use numpy.savez"},
    {SIGNATURE(0, "\x80"), "a plain pickle; use torch.save"},
};

static reach_status refuse_other_file(mapping file, reach_error *error) {
    static const char expected[] = "not a safetensors file, a PyTorch checkpoint or an .npz";
    for (size_t i = 0; i < COUNT_OF(other_files); i++)
        if (file.size >= other_files[i].offset + other_files[i].size &&
            !memcmp(file.bytes + other_files[i].offset, other_files[i].bytes, other_files[i].size))
            return FAIL(error, REACH_ERROR_DATA, "%s: it looks like %s", expected,
                        other_files[i].what);
    return FAIL(error, REACH_ERROR_DATA, "%s", expected);
}

static reach_status refuse_key(const char *key, reach_error *error) {
    return key ? FAIL(error, REACH_ERROR_ARGUMENT,
                      "only a torch.save file has its weights under a key such as '%.200s'", key)
               : REACH_OK;
}

static reach_status read_members(archive *a, const char *key, reach_tensors *tensors,
                                 reach_error *error) {
    if (zip_name_locate(a->zip, "archive_format", ZIP_FL_NODIR) >= 0)
        return FAIL(
            error, REACH_ERROR_DATA,
            "it is a torch.export archive, not a checkpoint; save the module's state_dict()");
    const zip_int64_t index = zip_name_locate(a->zip, "data.pkl", ZIP_FL_NODIR);
    const char *pickle_name = index < 0 ? NULL : zip_get_name(a->zip, index, 0);
    if (pickle_name)
        return reach_read_torch_zip(a, pickle_name, key, tensors, error);
    TRY(refuse_key(key, error));
    return reach_read_npz(a, tensors, error);
}

static reach_status read_zip(mapping file, const char *key, reach_tensors *tensors,
                             reach_error *error) {
    archive a;
    reach_status status = reach_archive_open(tensors->context, file, &a, error);
    if (status == REACH_OK)
        status = read_members(&a, key, tensors, error);
    reach_archive_close(&a);
    return status;
}

reach_status reach_read_tensors(mapping file, const char *key, reach_tensors *tensors,
                                reach_error *error) {
    /* The pickle of the number with which torch.save began its files before PyTorch 1.6. */
    static const char legacy_magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    if (file.size >= 4 && !memcmp(file.bytes, "PK\3\4", 4))
        return read_zip(file, key, tensors, error);
    if (memmem(file.bytes, min_size(file.size, 32), legacy_magic, sizeof legacy_magic - 1))
        return reach_read_torch_legacy(file, key, tensors, error);
    if (file.size <= 8 || file.bytes[8] != '{')
        return refuse_other_file(file, error);
    TRY(refuse_key(key, error));
    return reach_read_safetensors(file, tensors, error);
}

static reach_status parse(reach_context *context, mapping file, const char *key,
                          reach_tensors **tensors, reach_error *error) {
    TRY(reach_tensors_create(context, tensors, error));
    const reach_status status = file.size ? reach_read_tensors(file, key, *tensors, error)
                                          : FAIL(error, REACH_ERROR_DATA, "the file is empty");
    if (status != REACH_OK) {
        reach_tensors_destroy(*tensors);
        *tensors = NULL;
    }
    return status;
}

reach_status reach_tensors_parse(reach_context *context, const void *bytes, size_t size,
                                 reach_tensors **tensors, reach_error *error) {
    return parse(context, (mapping){.bytes = bytes, .size = size}, NULL, tensors, error);
}

reach_status reach_tensors_load_key(reach_context *context, const char *path, const char *key,
                                    reach_tensors **tensors, reach_error *error) {
    *tensors = NULL;
    mapping file;
    reach_status status = reach_file_map(path, &file, error);
    if (status == REACH_OK)
        status = parse(context, file, key, tensors, error);
    if (*tensors)
        (*tensors)->file = file;
    else
        reach_file_unmap(file);
    return blame(status, path, error);
}

reach_status reach_tensors_load(reach_context *context, const char *path, reach_tensors **tensors,
                                reach_error *error) {
    return reach_tensors_load_key(context, path, NULL, tensors, error);
}
