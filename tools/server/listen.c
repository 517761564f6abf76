/* The socket and its TLS. */
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "request.h"

enum { MAX_CONNECTIONS = 1000, MAX_FROM_ONE_ADDRESS = 400, IDLE_S = 60, MAX_PEM_BYTES = 1 << 20 };

bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static reach_status read_security(server *s, reach_error *error) {
    const char *certificate = option(s->call, "tls-cert"), *key = option(s->call, "tls-key");
    s->proxy = option(s->call, "proxy");
    s->secure = certificate || s->proxy;
    if (!certificate != !key)
        return USAGE_ERROR(error, "--tls-cert and --tls-key go together");
    if (certificate && MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        return USAGE_ERROR(error, "this libmicrohttpd has no TLS; use --proxy");
    if (certificate) {
        TRY(load_text(certificate, MAX_PEM_BYTES, &s->certificate, error));
        TRY(load_text(key, MAX_PEM_BYTES, &s->key, error));
    }
    if (!s->proxy)
        return REACH_OK;
    char host[256];
    int end = 0;
    if (sscanf(s->proxy, "https://%255[^/?#@ ]%n", host, &end) != 1 ||
        (s->proxy[end] && strcmp(s->proxy + end, "/") != 0))
        return USAGE_ERROR(error, "--proxy takes an address such as https://clinic.example, with "
                                  "no path");
    snprintf(s->url, sizeof s->url, "https://%s", host);
    return REACH_OK;
}

static reach_status take_port(server *s, const char *host, const struct addrinfo *address,
                              const char *port, int *listener, reach_error *error) {
    if (!s->secure && !is_loopback(address->ai_addr))
        return USAGE_ERROR(error,
                           "%s is not loopback, so it needs --tls-cert and --tls-key, or --proxy "
                           "to state that a proxy provides TLS",
                           host);
    const int on = 1;
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char name[256], taken[NI_MAXSERV];
    *listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*listener < 0 || setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(*listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(*listener, SOMAXCONN) != 0 ||
        getsockname(*listener, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, taken, sizeof taken, NI_NUMERICSERV))
        return SYSTEM_ERROR(error, "cannot listen on %s, --port %s: %m", host, port);
    if (host[strspn(host, "0.:")] || gethostname(name, sizeof name) != 0)
        snprintf(name, sizeof name, strchr(host, ':') ? "[%s]" : "%s", host);
    snprintf(s->local_url, sizeof s->local_url, "%s://%s:%s", s->certificate ? "https" : "http",
             name, taken);
    if (!s->proxy)
        memcpy(s->url, s->local_url, sizeof s->url);
    return REACH_OK;
}

reach_status open_port(server *s, int *listener, reach_error *error) {
    const char *host = option(s->call, "listen") ? option(s->call, "listen") : "127.0.0.1";
    size_t number = 8080;
    char port[16];
    TRY(option_whole(s->call, "port", 0, UINT16_MAX, &number, error));
    TRY(read_security(s, error));
    snprintf(port, sizeof port, "%zu", number);
    if (!strcmp(host, "localhost"))
        host = "127.0.0.1";
    struct addrinfo *address;
    if (getaddrinfo(host, port,
                    &(struct addrinfo){.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM},
                    &address) != 0)
        return USAGE_ERROR(error, "--listen takes an IP address with no port, not '%s'", host);
    const reach_status status = take_port(s, host, address, port, listener, error);
    freeaddrinfo(address);
    return status;
}

reach_status start_listening(server *s, int listener, reach_error *error) {
    struct MHD_OptionItem tls[] = {
        {s->certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, s->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, s->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    /* With a thread for each connection, waiting for the disk or a password holds up no other. */
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                           MHD_USE_ITC | (s->certificate ? MHD_USE_TLS : 0);
    /* clang-format off */
    s->daemon = MHD_start_daemon(flags, 0, NULL, NULL, handle_request, s,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, s->certificate && !s->proxy ? MAX_FROM_ONE_ADDRESS : 0,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    if (s->daemon)
        return REACH_OK;
    if (s->certificate)
        return DATA_ERROR(error, "%s and %s are not a certificate and its key, in PEM",
                          option(s->call, "tls-cert"), option(s->call, "tls-key"));
    return SYSTEM_ERROR(error, "libmicrohttpd cannot start: %m");
}

void stop_listening(server *s) {
    if (s->daemon)
        MHD_stop_daemon(s->daemon);
    free(s->certificate);
    free(s->key);
}
