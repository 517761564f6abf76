#include "media/errors.h"

#include <errno.h>
#include <libavutil/common.h>
#include <libavutil/error.h>

reach_status reach_media_error(int code, const char *what, reach_error *error) {
    /* Other codes of the system's prove nothing: demuxers give EIO and EAGAIN for bad data. */
    if (code == AVERROR(ENOMEM) || code == AVERROR(EMFILE) || code == AVERROR(ENFILE)) {
        reach_error_set(error, "%s", code == AVERROR(ENOMEM) ? "out of memory" : av_err2str(code));
        return reach_status_of_errno(AVUNERROR(code));
    }
    reach_error_set(error, "%s (%s)", what, av_err2str(code));
    return REACH_ERROR_DATA;
}

reach_status reach_media_damage(int code, reach_error *error) {
    return reach_media_error(code, "the video is cut short or damaged", error);
}

reach_status reach_media_refuse(const char *cause, reach_error *error) {
    reach_error_set(error, "%s", cause);
    return REACH_ERROR_DATA;
}

reach_status reach_media_finish(const char *path, reach_status status, bool allocation_failed,
                                reach_error *error) {
    if (allocation_failed && (status == REACH_ERROR_DATA || status == REACH_ERROR_UNSTATED))
        status = reach_media_error(AVERROR(ENOMEM), path, error);
    if (status != REACH_OK && error) {
        const reach_error cause = *error;
        reach_error_set(error, "%.400s: %s", path, cause.message);
    }
    return status;
}

reach_status reach_media_progress(const reach_context *context, const char *stage, double done,
                                  reach_error *error) {
    const int before = errno;
    const reach_status status = reach_progress(context, stage, av_clipd(done, 0, 1), error);
    errno = before;
    return status;
}
