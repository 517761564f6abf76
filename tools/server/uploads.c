/* A video is acknowledged only once its file and its place in the queue are both on the disk. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "request.h"

enum { MAX_WAITING = 20, DATABASE_ROOM_BYTES = 4 * MEGABYTE, POLL_MS = 100, MAX_POLLS = 100 };

static void fail_to_store(request *r) {
    fprintf(stderr, "reach: an upload could not be stored: %m\n");
    refuse_full(r);
}

static bool has_place_in_queue(request *r) {
    const json_t *waiting = query_row(&r->t, "SELECT total(patient = :patient) AS count"
                                             " FROM evaluations WHERE state = 'waiting'");
    return number_at(waiting, "count") < MAX_WAITING ||
           refuse(r, MHD_HTTP_TOO_MANY_REQUESTS,
                  "You have %d videos waiting. Please send this one when they are done.",
                  MAX_WAITING);
}

void start_upload(request *r, uint64_t declared_bytes) {
    static const char form[] = "multipart/";
    if (!strncasecmp(header(r, "Content-Type"), form, strlen(form))) {
        refuse(r, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
               "Send the video itself as the body, not a form.");
        return;
    }
    if (!has_place_in_queue(r) || !may_add_evaluation(r))
        return;
    struct statvfs disk;
    if (fstatvfs(r->server->uploads, &disk) == 0 && disk.f_blocks &&
        (uint64_t)disk.f_bavail * disk.f_frsize < declared_bytes + DATABASE_ROOM_BYTES) {
        errno = ENOSPC;
        fail_to_store(r);
        return;
    }
    r->upload_name = new_token();
    r->upload = openat(r->server->uploads, partial_name(r->upload_name.text).text,
                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (r->upload < 0)
        fail_to_store(r);
}

void continue_upload(request *r, const char *data, size_t size) {
    for (ssize_t written; size; data += written, size -= (size_t)written)
        if ((written = write(r->upload, data, size)) < 0) {
            fail_to_store(r);
            return;
        }
}

void finish_upload(request *r) {
    if (!r->received)
        refuse(r, MHD_HTTP_BAD_REQUEST, "This video is empty. Please record it again.");
    else if (fsync(r->upload) != 0 || fsync(r->server->uploads) != 0)
        fail_to_store(r);
}

void end_upload(request *r) {
    if (r->upload < 0)
        return;
    close(r->upload);
    r->upload = -1;
    if (*r->upload_name.text)
        unlinkat(r->server->uploads, partial_name(r->upload_name.text).text, 0);
}

static void hand_to_queue(request *r) {
    complete_upload(r->server, r->upload_name.text);
    r->upload_name = (token){""};
    queue_wake(r->server->queue);
}

void add_video(request *r) {
    set_value(&r->t, "video", json_string(r->upload_name.text));
    set_value(&r->t, "keep", json_boolean(r->server->keep_videos));
    if (has_place_in_queue(r) && add_evaluation(r, "video", MHD_HTTP_ACCEPTED))
        r->committed = hand_to_queue;
}

static const json_t *find_kept(request *r) {
    return query_row(&r->t, "SELECT video, video_type, due_at IS NOT NULL AS \"pending?\""
                            " FROM evaluations WHERE id = :evaluation AND patient = :patient"
                            "  AND video IS NOT NULL AND NOT unassessed");
}

static bool is_pending(const json_t *kept) {
    return json_is_true(json_object_get(kept, "pending"));
}

/* No video is served with its tags. One that still has them goes to the front of the queue. */
void download_video(request *r) {
    const json_t *kept = find_kept(r);
    if (kept && faccessat(r->server->uploads, text_at(kept, "video"), F_OK, 0) != 0)
        kept = NULL;
    if (is_pending(kept))
        query(&r->t, "UPDATE evaluations SET due_at = " DUE_FIRST
                     " WHERE id = :evaluation AND attempts = 0");
    for (int i = 0; i < MAX_POLLS && is_pending(kept); i++) {
        commit(&r->t);
        queue_wake(r->server->queue);
        usleep(1000 * POLL_MS);
        begin(&r->t);
        kept = find_kept(r);
    }
    if (is_pending(kept))
        refuse(r, MHD_HTTP_SERVICE_UNAVAILABLE, "This video is not ready. Please try again later.");
    else if (text_at(kept, "video_type"))
        reply_file(r, r->server->uploads, text_at(kept, "video"), text_at(kept, "video_type"));
    else
        refuse_missing(r);
}
