/* Videos in and out, through libreach-media. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "cli.h"

enum { FOLDER_RATE_HZ = 30 };

/* FFmpeg brings in over a hundred libraries, which take longer to load than a flow takes to
 * compute. So only a command that meets a video file loads libreach-media. */
void *load_media(void) {
    void *media = dlopen(MEDIA_LIBRARY, RTLD_LAZY);
    void (*silence)(void);
    if (!media || !(*(void **)&silence = dlsym(media, "reach_media_silence")))
        return NULL;
    silence();
    return media;
}

static void *media_function(const char *name) {
    void *media = load_media();
    return media ? dlsym(media, name) : NULL;
}

static reach_status open_video(reach_context *context, const char *path, double rate_hz,
                               reach_source **source, reach_error *error) {
    __typeof__(reach_source_open_video_at_rate) *open;
    return (*(void **)&open = media_function("reach_source_open_video_at_rate"))
               ? open(context, path, rate_hz, source, error)
               : FAIL(error, REACH_ERROR_SYSTEM, "%s: only a folder of PNGs can be read without %s",
                      path, dlerror());
}

reach_status save_video(const reach_video *video, const char *path, reach_error *error) {
    __typeof__(reach_video_save) *save;
    return (*(void **)&save = media_function("reach_video_save"))
               ? save(video, path, error)
               : FAIL(error, REACH_ERROR_SYSTEM, "%s: no video can be written without %s", path,
                      dlerror());
}

reach_status open_source(const invocation *call, const char *path, reach_source **source,
                         reach_error *error) {
    struct stat facts;
    double rate_hz = 0;
    *source = NULL;
    TRY(option_positive(call, "rate", &rate_hz, error));
    if (stat(path, &facts) != 0)
        return SYSTEM_ERROR(error, "%s: %m", path);
    if (S_ISDIR(facts.st_mode))
        return reach_source_open_folder(call->context, path, rate_hz > 0 ? rate_hz : FOLDER_RATE_HZ,
                                        source, error);
    const reach_status status = open_video(call->context, path, rate_hz, source, error);
    return status == REACH_ERROR_UNSTATED ? advise(status, error, "give the camera's with --rate")
                                          : status;
}
