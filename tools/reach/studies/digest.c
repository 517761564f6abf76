#include "digest.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

digest digest_of(const void *bytes, size_t size) {
    const XXH128_hash_t hash = XXH3_128bits(bytes, size);
    digest d = {""};
    for (int i = 0; i < 32; i++)
        d.text[i] =
            "0123456789abcdef"[(i < 16 ? hash.high64 : hash.low64) >> (60 - i % 16 * 4) & 15];
    return d;
}

void digest_add(digest *d, const void *bytes, size_t size) {
    const digest both[] = {*d, digest_of(bytes, size)};
    *d = digest_of(both, sizeof both);
}

void digest_add_text(digest *d, const char *text) {
    digest_add(d, text, strlen(text));
}

static reach_status add_bytes(digest *d, const reach_context *context, const char *path,
                              reach_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return SYSTEM_ERROR(error, "%s: %m", path);
    if (!S_ISREG(facts.st_mode)) /* a pipe would block, and a device may never end */
        return DATA_ERROR(error, "%s: it is not a regular file", path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return SYSTEM_ERROR(error, "%s: %m", path);
    char block[128 << 10];
    reach_status status = REACH_OK;
    for (size_t size = sizeof block, done = 0; size == sizeof block && status == REACH_OK;) {
        done += size = fread(block, 1, sizeof block, file);
        digest_add(d, block, size);
        if (ferror(file))
            status = SYSTEM_ERROR(error, "%s: %m", path);
        else if (context)
            status = reach_progress(context, REACH_STAGE_FILE,
                                    (double)done / (double)(facts.st_size + 1), error);
    }
    fclose(file);
    return status;
}

/* Those that `reach_source_open_folder` reads. */
static int is_frame(const struct dirent *entry) {
    return entry->d_type != DT_DIR && !fnmatch("*.png", entry->d_name, FNM_CASEFOLD | FNM_PERIOD);
}

reach_status digest_add_file(digest *d, const reach_context *context, const char *path,
                             reach_error *error) {
    struct dirent **frames;
    const int count = scandir(path, &frames, is_frame, alphasort);
    if (count < 0)
        return errno == ENOTDIR ? add_bytes(d, context, path, error)
                                : SYSTEM_ERROR(error, "%s: %m", path);
    reach_status status = REACH_OK;
    for (int i = 0; i < count; i++) {
        char frame[PATH_MAX + NAME_MAX + 1];
        snprintf(frame, sizeof frame, "%s/%s", path, frames[i]->d_name);
        digest_add_text(d, frames[i]->d_name);
        if (status == REACH_OK)
            status = add_bytes(d, context, frame, error);
        free(frames[i]);
    }
    free(frames);
    return status;
}
