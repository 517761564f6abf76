#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "rig.h"

typedef struct trial {
    const invocation *call;
    const char *folder;
    file_path calibration;
    rig rig;
    reach_context *decoding; /* lets the main context's threads read a camera each */
    reach_image labels[REACH_MAX_CAMERAS];
    reach_source *sources[REACH_MAX_CAMERAS];
    reach_reconstruction result;
} trial;

/* Cameras and editors leave other files of the same name beside a video. */
static bool is_video_of(const char *name, const char *stem, size_t length) {
    static const char *const endings[] = {"",     ".mp4",  ".mov", ".avi", ".mkv",  ".m4v", ".webm",
                                          ".mts", ".m2ts", ".ts",  ".mpg", ".mpeg", ".wmv", ".mxf",
                                          ".3gp", ".flv",  ".dv",  ".ogv", ".y4m"};
    for (size_t i = 0; !strncasecmp(name, stem, length) && i < COUNT_OF(endings); i++)
        if (!strcasecmp(name + length, endings[i]))
            return true;
    return false;
}

/* Counts the folder's videos of that name, and gives the path of one. */
static reach_status find_videos(const char *folder, const char *stem, size_t length,
                                file_path *path, size_t *count, reach_error *error) {
    DIR *directory = opendir(folder);
    if (!directory)
        return SYSTEM_ERROR(error, "%s: %m", folder);
    *count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        *count += is_video_of(entry->d_name, stem, length) &&
                  join_path(folder, entry->d_name, path, NULL) == REACH_OK;
    closedir(directory);
    return REACH_OK;
}

/* Replaces the path of a camera's labels by that of the video with the same name. */
static reach_status find_video(const char *folder, file_path *path, reach_error *error) {
    const file_path labels = *path;
    const char *stem = strrchr(labels.text, '/') + 1;
    const size_t length = strlen(stem) - strlen(".png");
    size_t count = 0;
    TRY(find_videos(folder, stem, length, path, &count, error));
    return count == 1 ? REACH_OK
                      : DATA_ERROR(error, "%s: it has %s video named %.*s", folder,
                                   count ? "more than one" : "no", (int)length, stem);
}

/* A camera is spare if it has no video either. */
static reach_status check_spare(const char *folder, const char *camera, reach_error *error) {
    file_path video;
    size_t count = 0;
    TRY(find_videos(folder, camera, strlen(camera), &video, &count, error));
    return count ? DATA_ERROR(error, "%s: labels/ has none for '%s'", video.text, camera)
                 : REACH_OK;
}

static reach_status protect(const invocation *call, const char *input, reach_error *error) {
    return same_file(option(call, "output"), input) || same_file(option(call, "overlay"), input)
               ? USAGE_ERROR(error, "%s: the output would replace an input", input)
               : REACH_OK;
}

static reach_status find_files(trial *t, reach_error *error) {
    struct stat facts;
    file_path labels;
    if (stat(t->folder, &facts) != 0)
        return SYSTEM_ERROR(error, "%s: %m", t->folder);
    if (!S_ISDIR(facts.st_mode))
        return USAGE_ERROR(error,
                           "%s: a trial is a folder, with calibration.toml, a video for each "
                           "camera, and labels/CAMERA.png",
                           t->folder);
    TRY(join_path(t->folder, "calibration.toml", &t->calibration, error));
    const char *calibration =
        option(t->call, "calibration") ? option(t->call, "calibration") : t->calibration.text;
    TRY(load_rig(t->call, calibration, &t->rig, error));
    TRY(protect(t->call, calibration, error));
    TRY(join_path(t->folder, "labels", &labels, error));
    TRY(assign_folder(&t->rig, labels.text, ".png", "PNG files in labels/", error));
    for (size_t i = 0; i < t->rig.calibration.count; i++) {
        file_path *input = &t->rig.inputs[i];
        if (!*input->text) {
            TRY(check_spare(t->folder, t->rig.calibration.cameras[i].name, error));
            continue;
        }
        TRY(protect(t->call, input->text, error));
        TRY(reach_image_load(t->call->context, input->text, &t->labels[i], error));
        TRY(find_video(t->folder, input, error));
        TRY(protect(t->call, input->text, error));
    }
    return REACH_OK;
}

static reach_status look_for_flash(const trial *t, size_t camera, double *time_s,
                                   reach_error *error) {
    reach_source *source;
    TRY(open_source(t->call, t->rig.inputs[camera].text, &source, error));
    const reach_status status = reach_find_flash(t->call->context, source, time_s, error);
    reach_source_close(source);
    return status;
}

/* Unasked, it gives up at the first camera that has no flash, and the movement decides. */
static reach_status align_by_flash(trial *t, reach_error *error) {
    const size_t count = t->rig.calibration.count;
    double flashes_s[REACH_MAX_CAMERAS] = {0}, latest_s = 0;
    for (size_t i = 0; i < count; i++) {
        const char *video = t->rig.inputs[i].text;
        if (*video)
            TRY(look_for_flash(t, i, &flashes_s[i], error));
        if (isnan(flashes_s[i]))
            return option(t->call, "flash") ? DATA_ERROR(error,
                                                         "%s: no red flash is seen in its first 15 "
                                                         "s; give --offsets, or leave out --flash",
                                                         video)
                                            : REACH_OK;
        latest_s = fmax(latest_s, flashes_s[i]);
    }
    for (size_t i = 0; i < count; i++)
        t->rig.starts_s[i] = *t->rig.inputs[i].text ? latest_s - flashes_s[i] : 0;
    t->rig.aligned_by = "flash";
    return REACH_OK;
}

static reach_status open_sources(trial *t, reach_error *error) {
    invocation call = *t->call;
    call.context = t->decoding;
    for (size_t i = 0; i < t->rig.calibration.count; i++) {
        reach_source_close(t->sources[i]);
        t->sources[i] = NULL;
        if (*t->rig.inputs[i].text)
            TRY(open_source(&call, t->rig.inputs[i].text, &t->sources[i], error));
    }
    return REACH_OK;
}

static reach_status track(trial *t, reach_error *error) {
    const invocation *call = t->call;
    const char *overlay = option(call, "overlay");
    reach_trial given = {.calibration = &t->rig.calibration,
                         .sources = t->sources,
                         .labels = t->labels,
                         .starts_s = t->rig.starts_s,
                         .parallel_sources = true,
                         .keep_views = overlay};
    TRY(option_side(call, &given.side, error));
    if (option(call, "flash") && option(call, "offsets"))
        return USAGE_ERROR(error, "give --flash or --offsets, not both");
    TRY(find_files(t, error));
    if (!t->rig.aligned_by)
        TRY(align_by_flash(t, error));
    given.up = t->rig.up;
    given.pairing = t->rig.pairing;

    const int count = (int)t->rig.calibration.count;
    const reach_settings decoding = {(reach_context_threads(call->context) + count - 1) / count};
    TRY(reach_context_create(&decoding, &t->decoding, error));
    TRY(open_sources(t, error));
    const reach_status status = reach_track(call->context, &given, &t->result, error);
    TRY(name_file(advise_on_rig(status, error), t->folder, error));
    adopt_cameras(&t->rig, &t->result);
    TRY(check_upright(call, &t->rig, &t->result, error));
    if (overlay) {
        TRY(open_sources(t, error));
        TRY(save_overlay(&t->result, t->sources, count, overlay, error));
    }
    return save_result(call, &t->rig, &t->result, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    trial *t = calloc(1, sizeof *t);
    if (!t)
        return OUT_OF_MEMORY(error);
    t->call = call;
    t->folder = call->operands[0];
    const reach_status status = track(t, error);
    for (size_t i = 0; i < REACH_MAX_CAMERAS; i++) {
        reach_source_close(t->sources[i]);
        reach_image_free(call->context, &t->labels[i]);
    }
    reach_reconstruction_free(call->context, &t->result);
    reach_context_destroy(t->decoding);
    free(t);
    return status;
}

const command track_command = {
    "track",
    "Track an arm in coloured sleeves in 3D, from several cameras",
    "TRIAL --side left|right -o FILE",
    "trial1 --side left -o trial1.trc --overlay trial1.mp4",
    .least_operands = 1,
    .most_operands = 1,
    .options = {{"side", "left|right", "the arm that is labelled", 0, true},
                OPTIONS_RIG,
                {"flash", NULL,
                 "insist on a red LED's flash, which otherwise counts if it is seen"},
                {"calibration", "FILE", "if it is not TRIAL/calibration.toml"},
                {"overlay", "FILE", "write an MP4 of what was found in each view",
                 .writes = &overlay_output},
                OPTION_RATE,
                OPTION_JSON,
                OPTIONS_COMPUTE},
    .run = run,
};
