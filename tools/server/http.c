/* The life of a request: its headers, its body, and then one transaction that answers it. */
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

enum { MAX_DROPPED_BYTES = 16 * MEGABYTE };

static const char *const guards[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "media-src 'self' blob:; connect-src 'self'; manifest-src 'self'; worker-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Permissions-Policy", "camera=(self), microphone=(), geolocation=()"},
};

const char *header(const request *r, const char *name) {
    const char *value = MHD_lookup_connection_value(r->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

const char *given(const request *r, const char *name) {
    return text_at(r->t.values, name);
}

/* Without TLS the server is for this computer alone. Any other name means a proxy that was not
 * declared, or a site that has pointed its own name at loopback. */
static bool is_local_name(const char *host) {
    char name[256];
    if (sscanf(host, "[%255[^]]", name) != 1 && sscanf(host, "%255[^:]", name) != 1)
        return true;
    struct addrinfo *address;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &address) != 0)
        return !strcasecmp(name, "localhost");
    const bool local = is_loopback(address->ai_addr);
    freeaddrinfo(address);
    return local;
}

static bool is_own_origin(const request *r) {
    const char *origin = header(r, "Origin"), *host = strstr(origin, "://");
    return !*origin || !strcasecmp(origin, r->server->url) ||
           (host && !strcasecmp(host + strlen("://"), header(r, "Host")));
}

static bool takes_video(const request *r) {
    return r->route && r->route->handle == add_video;
}

static void refuse_size(request *r) {
    if (r->max_bytes > MAX_JSON_BYTES)
        refuse(r, MHD_HTTP_CONTENT_TOO_LARGE,
               "This video is larger than the limit of %zu MB. Please record a shorter one.",
               r->server->upload_mb);
    else
        refuse(r, MHD_HTTP_CONTENT_TOO_LARGE, "A request may have %d bytes.", MAX_JSON_BYTES);
}

static bool end_transaction(request *r) {
    if (commit(&r->t))
        return true;
    return out_of_space(&r->t) ? refuse_full(r)
                               : refuse(r, MHD_HTTP_INTERNAL_SERVER_ERROR,
                                        "The server could not do this, and nothing was changed. "
                                        "Please try again, or tell your clinic.");
}

static void read_headers(request *r, const char *method, const char *path, uint64_t declared) {
    if (!r->server->secure && !is_local_name(header(r, "Host")))
        refuse(r, MHD_HTTP_MISDIRECTED_REQUEST,
               "This server answers only as localhost. Behind a proxy it needs --proxy.");
    else if (strncmp(path, "/api/", strlen("/api/")) != 0)
        show_page(r, method, path);
    else if (!is_own_origin(r))
        refuse(r, MHD_HTTP_FORBIDDEN, "This request came from another site.");
    else if (find_route(r, method, path) && takes_video(r)) {
        /* Not a byte is stored for a caller who would be refused at the end. */
        begin(&r->t);
        if (admit(r)) {
            r->max_bytes = (uint64_t)r->server->upload_mb * MEGABYTE;
            if (declared <= r->max_bytes)
                start_upload(r, declared);
        }
        end_transaction(r);
    }
    if (!r->status && declared > r->max_bytes)
        refuse_size(r);
}

static void read_body(request *r, const char *data, size_t size) {
    if (!r->status && r->received + size > r->max_bytes)
        refuse_size(r);
    else if (!r->status && takes_video(r))
        continue_upload(r, data, size);
    else if (!r->status)
        memcpy(r->body + r->received, data, size);
    r->received += size;
    if (r->status)
        end_upload(r);
}

static void answer(request *r) {
    if (takes_video(r))
        finish_upload(r);
    if (r->status)
        return;
    begin(&r->t);
    if (admit(r) && read_fields(r))
        r->route->handle(r);
    if (end_transaction(r) && r->committed)
        r->committed(r);
}

static enum MHD_Result send_answer(request *r) {
    end_upload(r);
    if (!r->response)
        return MHD_NO;
    for (size_t i = 0; i < COUNT_OF(guards); i++)
        add_header(r, guards[i][0], "%s", guards[i][1]);
    if (!MHD_get_response_header(r->response, "Cache-Control"))
        add_header(r, "Cache-Control", "no-store");
    if (r->server->secure)
        add_header(r, "Strict-Transport-Security", "max-age=31536000");
    return MHD_queue_response(r->connection, r->status, r->response);
}

/* libmicrohttpd calls this for the headers, for each piece of the body, and at the end. */
enum MHD_Result handle_request(void *user, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **state) {
    (void)version;
    server *s = user;
    request *r = *state;
    if (!r) {
        if (!(*state = r = malloc(sizeof *r)))
            return MHD_NO;
        *r = (request){s, connection, .t = transaction_make(&s->db), .upload = -1,
                       .max_bytes = MAX_JSON_BYTES};
        const uint64_t declared = strtoull(header(r, "Content-Length"), NULL, 10);
        read_headers(r, strcmp(method, "HEAD") ? method : "GET", path, declared);
        /* An answer now closes the connection, and a client that is still sending may miss it. So
         * a refused body is read and dropped, up to a point. */
        const bool at_once = declared > r->max_bytes + MAX_DROPPED_BYTES || *header(r, "Expect");
        return r->status && at_once ? send_answer(r) : MHD_YES;
    }
    if (*size) {
        read_body(r, data, *size);
        *size = 0;
        return r->received > r->max_bytes + MAX_DROPPED_BYTES ? MHD_NO : MHD_YES;
    }
    if (!r->status)
        answer(r);
    return send_answer(r);
}

void end_request(void *user, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason) {
    (void)user, (void)connection, (void)reason;
    request *r = *state;
    if (!r)
        return;
    end_upload(r);
    if (r->response)
        MHD_destroy_response(r->response);
    transaction_free(&r->t);
    free(r);
    *state = NULL;
}
