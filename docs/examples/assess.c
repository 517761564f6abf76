/* Scores a video.
 *
 *     cc assess.c -o assess $(pkg-config --cflags --libs reach-media)
 *     ./assess model.safetensors visit1.mp4
 */
#include <reach/media.h>
#include <reach/reach.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: assess MODEL VIDEO\n", stderr);
        return 2;
    }
    reach_context *context = NULL;
    reach_model *model = NULL;
    reach_source *video = NULL;
    reach_result result = {0};
    reach_error error;
    reach_media_silence();

    /* Success is zero, so the first failure ends the chain. */
    const bool failed = reach_context_create(NULL, &context, &error) ||
                        reach_model_load(context, argv[1], &model, &error) ||
                        reach_source_open_video(context, argv[2], &video, &error) ||
                        reach_assess_source(context, video, &(reach_assess_options){.model = model},
                                            &result, &error);

    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else if (result.withheld) {
        puts(result.withheld);
    } else {
        const reach_model_info *info = reach_model_describe(model);
        const char *caution = reach_provenance_caution(info->provenance);
        printf("Score %d, from weights trained on %s. %s\n", result.assessment.score,
               info->trained_on, caution ? caution : "");
    }
    reach_result_free(context, &result);
    reach_source_close(video);
    reach_model_destroy(model);
    reach_context_destroy(context);
    return failed;
}
