#include "jobs.h"

#include <stdio.h>
#include <sys/stat.h>

enum { WIDTH = 64, HEIGHT = 48, FRAMES = 12, PATCH = 14 };

static reach_image frames[FRAMES];

void write_job_files(void) {
    OK(reach_model_seed(context, true, 0, "seeded", &error));
    /* The smallest clip that has the seeded network's two tokens. */
    const reach_convert_options tiny = {.frames = 17, .size = 16};
    OK(reach_model_convert(context, "seeded", &tiny, "model", NULL, &error));
    mkdir("video", 0777);
    const reach_image patch = texture(PATCH, PATCH, 50, 90);
    for (size_t i = 0; i < FRAMES; i++) {
        frames[i] = texture(WIDTH, HEIGHT, 0, 0);
        const double part =
            fmin(fmax(((double)i - 1) / (FRAMES - 3), 0), 1); /* a rest at each end */
        const size_t left = lrint(16 - 6 * cos(M_PI * part));
        for (size_t y = 0; y < PATCH; y++)
            memcpy(frames[i].pixels + 3 * ((y + 16) * WIDTH + left), patch.pixels + 3 * y * PATCH,
                   (size_t)3 * PATCH);
        char name[32];
        snprintf(name, sizeof name, "video/%zu.png", i);
        OK(reach_image_save(&frames[i], name, &error));
    }
}

reach_status assess_frames(reach_context *host, const reach_model *model, int variant,
                           reach_assessment *assessment, reach_error *problem) {
    const double times_s[] = {0, 0.03, 0.06};
    reach_clip *clip;
    reach_tensors *inputs = NULL;
    reach_status status = reach_clip_create(host, &reach_model_describe(model)->clip, times_s,
                                            COUNT_OF(times_s), &clip, problem);
    for (size_t i = 0; status == REACH_OK && i < COUNT_OF(times_s); i++)
        status = reach_clip_push(clip, &frames[(variant + i) % FRAMES], problem);
    if (status == REACH_OK)
        status = reach_clip_finish(clip, &inputs, problem);
    if (status == REACH_OK)
        status = reach_assess(host, model, inputs, assessment, problem);
    reach_tensors_destroy(inputs);
    reach_clip_destroy(clip);
    return status;
}

reach_status convert_model(reach_context *host, reach_error *problem) {
    return reach_model_convert(host, "model", NULL, "converted", NULL, problem);
}

reach_status assess_video(reach_context *host, reach_error *problem) {
    reach_model *model;
    reach_source *source = NULL;
    reach_result result = {0};
    reach_status status = reach_model_load(host, "model", &model, problem);
    if (status == REACH_OK)
        status = reach_source_open_folder(host, "video", 30, &source, problem);
    if (status == REACH_OK)
        status =
            reach_assess_source(host, source, &(reach_assess_options){model}, &result, problem);
    if (status == REACH_OK) {
        /* Otherwise the measures and the network would go untried. */
        ck_assert_msg(!result.withheld, "%s", result.withheld);
        status = assess_frames(host, model, 0, &result.assessment, problem);
    }
    reach_result_free(host, &result);
    reach_source_close(source);
    reach_model_destroy(model);
    return status;
}

reach_status compute_flow(reach_context *host, reach_error *problem) {
    static float flows[4][HEIGHT][WIDTH][2];
    reach_flow_pair pairs[COUNT_OF(flows)];
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i] = (reach_flow_pair){frames[i], frames[i + 1], flows[i][0][0]};
    TRY(reach_flow(host, pairs, 1, problem)); /* in bands */
    return reach_flow(host, pairs, COUNT_OF(pairs), problem);
}
