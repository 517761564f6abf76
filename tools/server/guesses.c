/* Limits on wrong passwords, which must not let one person lock out another. */
#include <arpa/inet.h>
#include <netinet/in.h>
#include <string.h>

#include "request.h"

enum { WINDOW_S = 15 * 60, MAX_FAILURES_FOR_A_NAME = 8, MAX_NAMES_FROM_AN_ADDRESS = 40 };

/* One subscriber has a whole /64 of IPv6 addresses. */
static json_t *network_text(int family, const void *address) {
    struct in6_addr six;
    char text[INET6_ADDRSTRLEN];
    if (family == AF_INET6) {
        memcpy(&six, address, sizeof six);
        if (IN6_IS_ADDR_V4MAPPED(&six))
            return json_string(inet_ntop(AF_INET, &six.s6_addr[12], text, sizeof text));
        memset(&six.s6_addr[8], 0, 8);
        address = &six;
    }
    return json_string(inet_ntop(family, address, text, sizeof text));
}

static enum MHD_Result note_forwarded(void *last, enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    (void)kind;
    if (value && !strcasecmp(name, "X-Forwarded-For"))
        *(const char **)last = value;
    return MHD_YES;
}

/* The proxy wrote the last entry of the last line, perhaps with a port. The caller may have written
 * all the rest. NULL if that entry is no address. */
static json_t *forwarded_network(const request *r) {
    const char *entry = "";
    MHD_get_connection_values(r->connection, MHD_HEADER_KIND, note_forwarded, (void *)&entry);
    if (strchr(entry, ','))
        entry = strrchr(entry, ',') + 1;
    entry += strspn(entry, " \t[");
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;
    if (sscanf(entry, "%45[0-9a-fA-F:.]", text) != 1)
        return NULL;
    if (inet_pton(AF_INET6, text, &address) == 1)
        return network_text(AF_INET6, &address);
    text[strcspn(text, ":")] = '\0';
    return inet_pton(AF_INET, text, &address) == 1 ? network_text(AF_INET, &address) : NULL;
}

static void set_address(request *r) {
    const struct sockaddr *peer =
        MHD_get_connection_info(r->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    json_t *network = r->server->proxy ? forwarded_network(r) : NULL;
    if (!network && peer->sa_family == AF_INET)
        network = network_text(AF_INET, &((const struct sockaddr_in *)peer)->sin_addr);
    else if (!network)
        network = network_text(AF_INET6, &((const struct sockaddr_in6 *)peer)->sin6_addr);
    set_value(&r->t, "address", network);
}

/* A ward shares one address, so an address is limited by how many names fail there, not how often.
 * Where an account has signed in before, only its own failures there count against it. */
bool may_guess(request *r) {
    set_address(r);
    set_value(&r->t, "window", json_integer(WINDOW_S));
    query(&r->t, "DELETE FROM failures WHERE at <= :now - :window");
    const bool familiar = query_row(&r->t, "SELECT 1 FROM familiar JOIN accounts ON id = account"
                                           " WHERE username = :username AND address = :address");
    set_value(&r->t, "familiar", json_boolean(familiar));
    const json_t *counts = query_row(
        &r->t, "SELECT total(username = :username AND (address = :address OR NOT :familiar))"
               "  AS failures, count(DISTINCT lower(username))"
               "  FILTER (WHERE address = :address AND NOT :familiar) AS names FROM failures");
    if (number_at(counts, "failures") < MAX_FAILURES_FOR_A_NAME &&
        number_at(counts, "names") < MAX_NAMES_FROM_AN_ADDRESS)
        return true;
    refuse(r, MHD_HTTP_TOO_MANY_REQUESTS,
           "There have been too many wrong passwords. Please wait %d minutes, or ask your clinic "
           "for a new link.",
           WINDOW_S / 60);
    add_header(r, "Retry-After", "%d", WINDOW_S);
    return false;
}

void note_wrong_guess(request *r) {
    query(&r->t, "INSERT INTO failures VALUES (:username, :address, :now)");
}

void note_sign_in(request *r) {
    set_address(r);
    query(&r->t, "INSERT OR IGNORE INTO familiar VALUES (:me, :address)");
    query(&r->t, "DELETE FROM failures"
                 " WHERE username = (SELECT username FROM accounts WHERE id = :me)");
}
