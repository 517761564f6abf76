/* The web application's own files. They are the same for everyone. */
#include <string.h>

#include "embedded.h"
#include "request.h"

static const char banner_place[] = "<!-- demo -->";
static const char demo_banner[] = "<p class=\"demo\"><strong>Demo.</strong> Not for real care. "
                                  "Scores from videos mean nothing.</p>";

static const embedded_file *find_file(const char *path) {
    const embedded_file *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->path ? file : NULL;
}

/* The banner is in the page itself, so it needs neither a login nor a script. */
reach_status prepare_pages(server *s, reach_error *error) {
    const char *page = find_file("/index.html")->bytes, *place = strstr(page, banner_place);
    if (asprintf(&s->home_page, "%.*s%s%s", (int)(place - page), page, s->demo ? demo_banner : "",
                 place + strlen(banner_place)) < 0) {
        s->home_page = NULL;
        return OUT_OF_MEMORY(error);
    }
    s->pages_version = new_token();
    return REACH_OK;
}

static const char *type_of(const char *path) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".json", "application/manifest+json"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(strrchr(path, '.'), types[i][0]))
            return types[i][1];
    return media_type(path);
}

void show_page(request *r, const char *method, const char *path) {
    const embedded_file *file = find_file(strcmp(path, "/") ? path : "/index.html");
    if (!file || strcmp(method, "GET") != 0) {
        refuse_missing(r);
        return;
    }
    const bool home = file == find_file("/index.html");
    const char *bytes = home ? r->server->home_page : file->bytes;
    const char *version = r->server->pages_version.text;
    /* libmicrohttpd sends no body with a 304. */
    reply_with(r, strstr(header(r, "If-None-Match"), version) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK,
               MHD_create_response_from_buffer(home ? strlen(bytes) : file->size, (void *)bytes,
                                               MHD_RESPMEM_PERSISTENT),
               type_of(file->path));
    add_header(r, "ETag", "\"%s\"", version);
    add_header(r, "Cache-Control", "no-cache");
}
