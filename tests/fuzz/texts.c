/* libFuzzer targets for the readers of rigs and of motion, and for what uses their results: READER
 * is toml, trc or c3d. */
#include <string.h>

#include "formats/motion/trc.h"
#include "formats/rig/calibration.h"
#include "tracking/camera.h"

#ifndef READER
#define READER "toml"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_calibration(reach_context *context, mapping file) {
    static reach_calibration rig;
    ray rays[REACH_MAX_CAMERAS];
    reach_error error;
    if (reach_read_calibration(context, file, &rig, &error) != REACH_OK)
        return;
    for (size_t i = 0; i < rig.count; i++)
        rays[i] = reach_camera_ray(&rig.cameras[i],
                                   reach_camera_project(&rig.cameras[i], (reach_point){0}), 1, 1);
    reach_intersect_robustly(rays, rig.count, &(uint32_t){0});
}

static void read_motion(reach_context *context, mapping file) {
    reach_trc trc;
    reach_arm arm;
    reach_movement movement;
    reach_error error;
    if (reach_read_motion(context, file, &trc, &error) == REACH_OK &&
        reach_arm_find(&trc, REACH_SIDE_UNKNOWN, &arm, &error) == REACH_OK &&
        reach_movement_measure(context, &arm, (reach_movement_settings)REACH_MOVEMENT_CURRENT,
                               &movement, &error) == REACH_OK)
        reach_movement_free(context, &movement);
    reach_trc_free(context, &trc);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static reach_context *context;
    if (!context && reach_context_create(&(reach_settings){1}, &context, NULL) != REACH_OK)
        __builtin_trap();
    (strcmp(READER, "toml") ? read_motion : read_calibration)(context, (mapping){bytes, size});
    return 0;
}
