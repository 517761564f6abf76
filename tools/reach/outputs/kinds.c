/* How an earlier output of each kind is known: by what is in it, never by its name. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "outputs.h"

#define DUMP_KEY "written_by"
#define DUMP_MARK "reach"

static bool begins_as(const old_file *file, const void *pattern) {
    return fnmatch(pattern, file->head, 0) == 0;
}

static bool first_line_is(const old_file *file, const void *pattern) {
    char *line = strndup(file->head, strcspn(file->head, "\r\n"));
    const bool matches = line && fnmatch(pattern, line, 0) == 0;
    free(line);
    return matches;
}

const output_kind deferred_output = {0}, new_file_output = {0};

const output_kind assessment_page_output = {"a report of 'reach assess'", begins_as,
                                            "<!DOCTYPE html>*<title>" MARK_ASSESSMENT_PAGE "<*"};
const output_kind movement_page_output = {"a report of 'reach kinematics'", begins_as,
                                          "<!DOCTYPE html>*<title>" MARK_MOVEMENT_PAGE "<*"};
const output_kind confusion_output = {"a picture from 'reach eval'", first_line_is,
                                      "<svg xmlns='*'><title>Confusion matrix</title>*"};
const output_kind trace_output = {"a trace from 'reach bench'", begins_as,
                                  "{\"traceEvents\":\\[{\"name\":\"load\",\"cat\":\"stage\",*"};
const output_kind flo_output = {"a .flo file", begins_as, "PIEH*"};
const output_kind tracked_output = {"a TRC file from 'reach track' or 'reach triangulate'",
                                    first_line_is, "PathFileType\t4\t(X/Y/Z)\t" MARK_TRACKED ":*"};
const output_kind simulated_joints_output = {"a TRC file from 'reach simulate'", first_line_is,
                                             "PathFileType\t4\t(X/Y/Z)\t" MARK_SIMULATED ":*"};

/* An MP4 from `reach_video_save` ends with its comment. */
static bool has_comment(const old_file *file, const void *comment) {
    const size_t size = strlen(comment);
    return file->tail_size > size && !strcmp(file->tail + file->tail_size - size, comment) &&
           !memcmp(file->head + 4, "ftyp", 4);
}

const output_kind overlay_output = {"an overlay", has_comment, MARK_OVERLAY};
const output_kind simulated_video_output = {"a video from 'reach simulate'", has_comment,
                                            MARK_SIMULATED};

/* A PNG's text chunk: its length, its type, a keyword, the text, and their CRC. It goes after the
 * signature and the header chunk. */
static const char png_mark[] = "\0\0\0\x13tEXtSoftware\0reach flow\x2f\xf3\xa3\x67";
enum { PNG_MARK_AT = 33, PNG_MARK_BYTES = sizeof png_mark - 1 };

static bool has_png_mark(const old_file *file, const void *detail) {
    (void)detail;
    return file->head_size > PNG_MARK_AT + PNG_MARK_BYTES &&
           !memcmp(file->head + PNG_MARK_AT, png_mark, PNG_MARK_BYTES);
}

const output_kind flow_picture_output = {"a picture from 'reach flow'", has_png_mark};

reach_status save_flow_picture(const reach_image *picture, const char *path, reach_error *error) {
    size_t size = 4 * picture->width * picture->height + 2 * picture->height + 1024;
    char *png = malloc(PNG_MARK_BYTES + size);
    reach_status status = png ? reach_image_encode(picture, png + PNG_MARK_BYTES, &size, error)
                              : OUT_OF_MEMORY(error);
    if (status == REACH_OK) {
        memmove(png, png + PNG_MARK_BYTES, PNG_MARK_AT);
        memcpy(png + PNG_MARK_AT, png_mark, PNG_MARK_BYTES);
        status = reach_file_save(path, png, PNG_MARK_BYTES + size, error);
    }
    free(png);
    return status;
}

typedef struct tensor_test {
    bool (*passes)(const reach_tensors *file);
} tensor_test;

static bool tensors_pass(const old_file *file, const void *test) {
    reach_context *context = NULL;
    reach_tensors *tensors = NULL;
    const bool passes = file->head_size > 8 && file->head[8] == '{' && /* safetensors */
                        !reach_context_create(&(reach_settings){.threads = 1}, &context, NULL) &&
                        !reach_tensors_load(context, file->path, &tensors, NULL) &&
                        ((const tensor_test *)test)->passes(tensors);
    reach_tensors_destroy(tensors);
    reach_context_destroy(context);
    return passes;
}

static reach_provenance provenance_in(const reach_tensors *file) {
    return reach_provenance_of(reach_tensors_text(file, "provenance"),
                               reach_tensors_text(file, "trained_on"));
}

static bool is_model(const reach_tensors *file) {
    return reach_tensors_text(file, "reach_format");
}

/* A file from before there was a provenance may well be a clinic's. */
static bool is_not_clinical(const reach_tensors *file) {
    const reach_provenance provenance = provenance_in(file);
    return is_model(file) && provenance != REACH_PROVENANCE_CLINICAL &&
           (provenance != REACH_PROVENANCE_UNKNOWN || reach_tensors_text(file, "provenance"));
}

static bool is_untrained(const reach_tensors *file) {
    return is_model(file) && provenance_in(file) == REACH_PROVENANCE_UNTRAINED;
}

/* A reference dump from PyTorch is not one: with ours in its place, anything would verify. */
static bool is_dump(const reach_tensors *file) {
    const char *writer = reach_tensors_text(file, DUMP_KEY);
    return writer && !strcmp(writer, DUMP_MARK);
}

const output_kind clinical_model_output = {"a model file", tensors_pass, &(tensor_test){is_model}};
const output_kind model_output = {"a model file that is known to be without clinical weights",
                                  tensors_pass, &(tensor_test){is_not_clinical}};
const output_kind untrained_model_output = {"a model file of untrained weights", tensors_pass,
                                            &(tensor_test){is_untrained}};
const output_kind dump_output = {"a dump from 'reach preprocess' or 'reach dump'", tensors_pass,
                                 &(tensor_test){is_dump}};

reach_status save_dump(reach_tensors *dump, const char *path, reach_error *error) {
    TRY(reach_tensors_set_text(dump, DUMP_KEY, DUMP_MARK, error));
    return reach_tensors_save(dump, path, error);
}
