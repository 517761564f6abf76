#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "../outputs/outputs.h"

enum { BATCH_PIXELS = 1 << 24 };

static reach_status flow_of_pair(const invocation *call, reach_flow_pair *pair,
                                 reach_error *error) {
    const char *path = option(call, "output"), *extension = strrchr(path, '.');
    const bool paints = extension && !strcasecmp(extension, ".png");
    TRY(claim_output(path, paints ? &flow_picture_output : &flo_output, error));
    TRY(reach_image_load(call->context, call->operands[0], &pair->first, error));
    TRY(reach_image_load(call->context, call->operands[1], &pair->second, error));
    pair->flow = malloc(pair->first.width * pair->first.height * 2 * sizeof(float));
    if (!pair->flow)
        return OUT_OF_MEMORY(error);
    TRY(name_file(reach_flow(call->context, pair, 1, error), call->operands[1], error));
    if (!paints)
        return reach_flow_save(pair->flow, pair->first.width, pair->first.height, path, error);
    reach_flow_paint(pair->flow, &pair->first); /* the picture has served its purpose */
    return save_flow_picture(&pair->first, path, error);
}

/* Files go to a scratch folder first, so that a video that fails part-way leaves nothing. */
typedef struct sequence {
    reach_source *source;
    const char *folder;
    char staging[PATH_MAX];
    size_t batch, written;
    reach_frame *frames; /* one more than the batch: the last of the batch before comes first */
    reach_flow_pair *pairs;
    uint8_t *pixels;
    float *flows;
} sequence;

typedef struct path {
    char text[PATH_MAX + 32];
} path;

static path flo_path(const char *folder, size_t index) {
    path p;
    snprintf(p.text, sizeof p.text, "%s/%06zu.flo", folder, index);
    return p;
}

static reach_status check_folder(const char *folder, size_t pairs, reach_error *error) {
    for (size_t i = 0; i < pairs; i++)
        TRY(may_write(flo_path(folder, i).text, &flo_output, error));
    /* The later files of a longer video would pass for this one's. */
    return access(flo_path(folder, pairs).text, F_OK) == 0
               ? USAGE_ERROR(error, "%s: it holds the flow of a longer video; empty it first",
                             folder)
               : REACH_OK;
}

static reach_status prepare(const invocation *call, sequence *s, reach_error *error) {
    const size_t width = s->source->width, height = s->source->height, pixels = width * height;
    s->batch = 16 * (size_t)reach_context_threads(call->context);
    while (s->batch > 1 && s->batch * pixels > BATCH_PIXELS)
        s->batch /= 2;
    s->frames = calloc(s->batch + 1, sizeof *s->frames);
    s->pairs = calloc(s->batch, sizeof *s->pairs);
    s->pixels = calloc(s->batch + 1, 3 * pixels);
    s->flows = calloc(s->batch, 2 * pixels * sizeof(float));
    if (!s->frames || !s->pairs || !s->pixels || !s->flows)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i <= s->batch; i++)
        s->frames[i].image = (reach_image){s->pixels + i * 3 * pixels, width, height, 0};
    for (size_t i = 0; i < s->batch; i++)
        s->pairs[i] = (reach_flow_pair){s->frames[i].image, s->frames[i + 1].image,
                                        s->flows + i * 2 * pixels};

    TRY(claim_folder(s->folder, error));
    TRY(check_folder(s->folder, s->source->frame_count - 1, error));
    return make_scratch(s->folder, s->staging, error);
}

static reach_status write_flows(const invocation *call, sequence *s, reach_error *error) {
    const size_t frame_bytes = 3 * s->source->width * s->source->height;
    size_t count = 1;
    TRY(s->source->read(s->source, s->frames, &count, error));
    for (count = s->batch; count == s->batch;) {
        count_progress("Pair", s->written + 1, s->source->frame_count - 1);
        TRY(s->source->read(s->source, s->frames + 1, &count, error));
        TRY(reach_flow(call->context, s->pairs, count, error));
        for (size_t i = 0; i < count; i++, s->written++)
            TRY(reach_flow_save(s->pairs[i].flow, s->source->width, s->source->height,
                                flo_path(s->staging, s->written).text, error));
        memmove(s->pixels, s->pixels + count * frame_bytes, frame_bytes);
    }
    if (!s->written)
        return DATA_ERROR(error, "%s: it has only one frame, and flow needs two", s->source->name);
    /* The source may have given more or fewer frames than it announced. */
    TRY(check_folder(s->folder, s->written, error));
    for (size_t i = 0; i < s->written; i++)
        TRY(publish_output(flo_path(s->staging, i).text, flo_path(s->folder, i).text, error));
    return REACH_OK;
}

static reach_status flow_of_video(const invocation *call, reach_error *error) {
    sequence s = {.folder = option(call, "output")};
    TRY(open_source(call, call->operands[0], &s.source, error));
    reach_status status = prepare(call, &s, error);
    if (status == REACH_OK)
        status = write_flows(call, &s, error);
    free(s.frames);
    free(s.pairs);
    free(s.pixels);
    free(s.flows);
    reach_source_close(s.source);
    return status;
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    if (call->operand_count == 1)
        return flow_of_video(call, error);
    reach_flow_pair pair = {0};
    const reach_status status = flow_of_pair(call, &pair, error);
    reach_image_free(call->context, &pair.first);
    reach_image_free(call->context, &pair.second);
    free(pair.flow);
    return status;
}

const command flow_command = {
    "flow",
    "Compute TV-L1 optical flow between two pictures, or along a video",
    "FIRST.png SECOND.png -o FILE, or: reach flow VIDEO -o FOLDER",
    "a.png b.png -o motion.flo",
    .least_operands = 1,
    .most_operands = 2,
    .options = {OPTION_OUTPUT("PATH", "a .flo file, a .png picture, or a folder for a .flo a pair",
                              &deferred_output),
                OPTIONS_COMPUTE},
    .run = run,
};
