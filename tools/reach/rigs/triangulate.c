#include <stdlib.h>

#include "rig.h"

static reach_status triangulate(const invocation *call, rig *r, reach_reconstruction *result,
                                reach_error *error) {
    const char *folders[REACH_MAX_CAMERAS];
    reach_keypoints keypoints = {.calibration = &r->calibration,
                                 .folders = folders,
                                 .skeleton = option(call, "skeleton"),
                                 .starts_s = r->starts_s};
    TRY(option_positive(call, "rate", &keypoints.rate_hz, error));
    TRY(load_rig(call, option(call, "calibration"), r, error));
    TRY(call->operand_count == 1
            ? assign_folder(r, call->operands[0], "_json", "folders named CAMERA_json", error)
            : assign_inputs(r, call->operands, call->operand_count, "_json", "folders", error));
    for (size_t i = 0; i < r->calibration.count; i++)
        folders[i] = *r->inputs[i].text ? r->inputs[i].text : NULL;
    keypoints.up = r->up;
    keypoints.pairing = r->pairing;
    TRY(advise_on_rig(reach_triangulate(call->context, &keypoints, result, error), error));
    adopt_cameras(r, result);
    TRY(check_upright(call, r, result, error));
    return save_result(call, r, result, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    rig *r = calloc(1, sizeof *r);
    reach_reconstruction result = {0};
    const reach_status status = r ? triangulate(call, r, &result, error) : OUT_OF_MEMORY(error);
    reach_reconstruction_free(call->context, &result);
    free(r);
    return status;
}

const command triangulate_command = {
    "triangulate",
    "Put a pose estimator's keypoints from several cameras into 3D",
    "--calibration FILE --skeleton NAME --rate HZ FOLDER... -o FILE",
    "--calibration Calib.toml --skeleton body25b --rate 60 pose/*_json -o trial.trc",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = {{"calibration", "FILE", "TOML, from Pose2Sim or Anipose", 0, true},
                {"skeleton", "NAME", "blazepose, body25, body25b, coco, coco17, coco133 or halpe26",
                 0, true},
                {"rate", "HZ", "the videos' frame rate", 0, true},
                OPTIONS_RIG,
                OPTION_JSON,
                OPTION_THREADS},
    .run = run,
};
