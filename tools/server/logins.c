/* Passwords, and the logins that they open. The database holds only hashes of both. */
#include <sodium.h>
#include <string.h>
#include <sys/mman.h>

#include "request.h"

enum {
    CLINICIAN_LOGIN_S = 12 * 3600,
    HOME_LOGIN_S = 30 * 24 * 3600, /* typing is hard with one hand */
};

/* A hash takes 64 MB. One at a time also means that no burst of guesses outruns their count. */
static pthread_mutex_t hashing = PTHREAD_MUTEX_INITIALIZER;

static token in_hexadecimal(const unsigned char bytes[TOKEN_BYTES]) {
    token t;
    sodium_bin2hex(t.text, sizeof t.text, bytes, TOKEN_BYTES);
    return t;
}

token new_token(void) {
    unsigned char bytes[TOKEN_BYTES];
    randombytes_buf(bytes, sizeof bytes);
    return in_hexadecimal(bytes);
}

token hash_of(const char *text) {
    unsigned char bytes[TOKEN_BYTES];
    crypto_generichash(bytes, sizeof bytes, (const unsigned char *)text, strlen(text), NULL, 0);
    return in_hexadecimal(bytes);
}

/* The prefix keeps other sites of the same domain from setting it. */
static const char *cookie_name(const request *r) {
    return r->server->secure ? "__Host-reach" : "reach";
}

static void set_cookie(request *r, const char *value, int life_s) {
    add_header(r, "Set-Cookie", "%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
               cookie_name(r), value, life_s, r->server->secure ? "; Secure" : "");
}

static bool load_login(request *r, const char *cookie) {
    char salted[2 * sizeof(token)];
    snprintf(salted, sizeof salted, "csrf %s", cookie);
    set_value(&r->t, "csrf", json_string(hash_of(salted).text));
    set_value(&r->t, "login", json_string(hash_of(cookie).text));
    r->account = query_row(&r->t, "SELECT id, role, name, username, patient FROM accounts"
                                  " WHERE id = (SELECT account FROM logins"
                                  "  WHERE token_hash = :login AND expires_at > :now)");
    if (!r->account)
        return refuse(r, MHD_HTTP_UNAUTHORIZED, "Please sign in.");
    set_from(&r->t, "me", r->account, "id");
    set_from(&r->t, "my_role", r->account, "role");
    return !r->t.failure;
}

bool identify(request *r) {
    const char *cookie =
        MHD_lookup_connection_value(r->connection, MHD_COOKIE_KIND, cookie_name(r));
    if (!load_login(r, cookie ? cookie : ""))
        return false;
    const char *sent = header(r, "X-CSRF-Token"), *due = given(r, "csrf");
    return !strcmp(r->route->method, "GET") ||
           (strlen(sent) == strlen(due) && sodium_memcmp(sent, due, strlen(due)) == 0) ||
           refuse(r, MHD_HTTP_FORBIDDEN,
                  "This page is out of date: its CSRF token is wrong. Please open it again.");
}

static bool make_hash(const char *password, char hash[crypto_pwhash_STRBYTES]) {
    return crypto_pwhash_str_alg(
               hash, password, strlen(password), crypto_pwhash_OPSLIMIT_INTERACTIVE,
               crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13) == 0;
}

/* With no hash it takes as long, so that the time does not tell which usernames exist. */
static bool matches(const char *password, const char *hash) {
    char unused[crypto_pwhash_STRBYTES];
    if (hash)
        return crypto_pwhash_str_verify(hash, password, strlen(password)) == 0;
    make_hash(password, unused);
    return false;
}

/* libsodium reports a lack of memory as a wrong password. */
static bool has_memory_to_hash(void) {
    const size_t size = crypto_pwhash_MEMLIMIT_INTERACTIVE + MEGABYTE;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, size) == 0;
}

static bool refuse_busy(request *r) {
    return refuse(r, MHD_HTTP_SERVICE_UNAVAILABLE, "The server is busy. Please try again.");
}

bool check_password(request *r) {
    static const char find[] = "SELECT id, password_hash FROM accounts WHERE username = :username";
    if (r->account)
        set_from(&r->t, "username", r->account, "username");
    commit(&r->t);
    pthread_mutex_lock(&hashing);
    begin(&r->t);
    const json_t *account = query_row(&r->t, find);
    const bool allowed = may_guess(r);
    commit(&r->t);
    bool right = allowed && matches(given(r, "password"), text_at(account, "password_hash"));
    const bool checked = right || has_memory_to_hash();
    begin(&r->t);
    pthread_mutex_unlock(&hashing);
    if (!allowed)
        return false;
    if (!checked)
        return refuse_busy(r);
    right = right && json_equal(account, query_row(&r->t, find)); /* it may have changed */
    if (right) {
        set_from(&r->t, "me", account, "id");
        note_sign_in(r);
        return true;
    }
    note_wrong_guess(r);
    return r->account ? refuse(r, MHD_HTTP_FORBIDDEN, "That is not your password.")
                      : refuse(r, MHD_HTTP_UNAUTHORIZED, "The username or the password is wrong.");
}

bool hash_password(request *r) {
    char hash[crypto_pwhash_STRBYTES];
    const char *password = given(r, "new_password");
    commit(&r->t);
    pthread_mutex_lock(&hashing);
    const bool made = password && make_hash(password, hash);
    pthread_mutex_unlock(&hashing);
    begin(&r->t);
    if (!made)
        return refuse_busy(r);
    set_value(&r->t, "password_hash", json_string(hash));
    return true;
}

void show_login(request *r) {
    const server *s = r->server;
    reply_new(r, MHD_HTTP_OK,
              json_pack("{s:O, s:s, s:b, s:b, s:b, s:I}", "account", r->account, "csrf",
                        given(r, "csrf"), "demo", s->demo, "videos_set_levels",
                        queue_sets_levels(s->queue), "keep_videos", s->keep_videos,
                        "upload_limit_bytes", (json_int_t)s->upload_mb * MEGABYTE));
}

void start_login(request *r) {
    const token cookie = new_token();
    const int life_s = query_row(&r->t, "SELECT 1 FROM accounts WHERE id = :me AND patient IS NULL")
                           ? CLINICIAN_LOGIN_S
                           : HOME_LOGIN_S;
    set_value(&r->t, "login", json_string(hash_of(cookie.text).text));
    set_value(&r->t, "life", json_integer(life_s));
    query(&r->t, "DELETE FROM logins WHERE expires_at <= :now");
    query(&r->t, "INSERT INTO logins VALUES (:login, :me, :now + :life)");
    if (!load_login(r, cookie.text))
        return;
    show_login(r);
    set_cookie(r, cookie.text, life_s);
}

void sign_in(request *r) {
    if (check_password(r))
        start_login(r);
}

void sign_out(request *r) {
    query(&r->t, "DELETE FROM logins WHERE token_hash = :login");
    reply_empty(r);
    set_cookie(r, "", 0);
}

void change_password(request *r) {
    if (!hash_password(r) || !check_password(r))
        return;
    query(&r->t, "UPDATE accounts SET password_hash = :password_hash WHERE id = :me");
    query(&r->t, "DELETE FROM logins WHERE account = :me AND token_hash != :login");
    query(&r->t, "DELETE FROM links WHERE account = :me");
    reply_empty(r);
}
