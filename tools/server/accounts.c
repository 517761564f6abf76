/* Accounts. Each person chooses their own password, through a link that works once. */
#include "request.h"

enum { LINK_LIFE_S = 7 * 24 * 3600 };

/* For :account, or for the first clinician if that is not set. It replaces any earlier one. */
static token new_link(transaction *t) {
    const token link = new_token();
    set_value(t, "link", json_string(hash_of(link.text).text));
    set_value(t, "life", json_integer(LINK_LIFE_S));
    query(t, "DELETE FROM links WHERE account IS :account OR expires_at <= :now");
    query(t, "INSERT INTO links VALUES (:link, :account, :now + :life)");
    return link;
}

reach_status link_at_start(server *s, token *link, reach_error *error) {
    const char *username = option(s->call, "reset");
    transaction t = transaction_make(&s->db);
    set_value(&t, "username", username ? json_text(username) : json_null());
    begin(&t);
    json_t *account =
        query_row(&t, "SELECT id AS account FROM accounts WHERE username = :username");
    set_from(&t, "account", account, "account");
    const bool needed =
        username ? account != NULL : !query_row(&t, "SELECT 1 FROM accounts LIMIT 1");
    *link = needed ? new_link(&t) : (token){""};
    TRY(name_file(finish(&t, error), option(s->call, "data"), error));
    return username && !needed ? USAGE_ERROR(error, "--reset: there is no account '%s'", username)
                               : REACH_OK;
}

/* Its account is null for the first clinician. */
static json_t *find_link(request *r) {
    set_value(&r->t, "link", json_string(hash_of(given(r, "token")).text));
    json_t *link = query_row(&r->t, "SELECT account, coalesce(role, 'clinician') AS role, username,"
                                    "  password_hash IS NOT NULL AS \"joined?\""
                                    " FROM links LEFT JOIN accounts ON id = account"
                                    " WHERE token_hash = :link AND expires_at > :now");
    if (!link)
        refuse(
            r, MHD_HTTP_NOT_FOUND,
            "This link has been used, or is too old. Sign in, or ask your clinic for a new one.");
    return link;
}

void show_link(request *r) {
    const json_t *link = find_link(r);
    if (link)
        reply(r, MHD_HTTP_OK, link);
}

/* Of :name and :username, for :patient if that is set. Sets :account. */
static void insert_account(request *r, const char *role) {
    set_value(&r->t, "role", json_string(role));
    const json_t *made =
        query_row(&r->t, "INSERT INTO accounts (role, patient, name, username)"
                         " VALUES (:role, :patient, :name, :username) RETURNING id");
    set_from(&r->t, "account", made, "id");
}

void use_link(request *r) {
    /* It is looked up again after the hash, during which another request may have used it. */
    const json_t *link = find_link(r) && hash_password(r) ? find_link(r) : NULL;
    if (!link)
        return;
    if (text_at(link, "username")) {
        set_from(&r->t, "account", link, "account");
    } else if (given(r, "name") && given(r, "username")) {
        insert_account(r, "clinician");
    } else {
        refuse(r, MHD_HTTP_BAD_REQUEST, "The first account needs a name and a username.");
        return;
    }
    /* The patient's own phone knows their zone better than the clinic did. */
    query(&r->t, "UPDATE patients SET time_zone = coalesce(:time_zone, time_zone) WHERE id ="
                 " (SELECT patient FROM accounts"
                 "  WHERE id = :account AND role = 'patient' AND password_hash IS NULL)");
    query(&r->t, "UPDATE accounts SET password_hash = :password_hash WHERE id = :account");
    query(&r->t, "DELETE FROM links WHERE token_hash = :link");
    query(&r->t, "DELETE FROM logins WHERE account = :account");
    set_from(&r->t, "me", r->t.values, "account");
    note_sign_in(r);
    start_login(r);
}

void make_link(request *r) {
    json_t *account = query_row(&r->t, "SELECT id AS account, role, patient, name, username"
                                       " FROM accounts WHERE id = :account");
    if (!account) {
        refuse_missing(r);
        return;
    }
    json_object_set_new(account, "token", json_string(new_link(&r->t).text));
    reply(r, MHD_HTTP_CREATED, account);
}

static bool is_username_free(request *r) {
    return !query_row(&r->t, "SELECT 1 FROM accounts WHERE username = :username") ||
           refuse(r, MHD_HTTP_CONFLICT, "That username is taken. Please choose another.");
}

static void invite(request *r, const char *role) {
    if (!is_username_free(r))
        return;
    insert_account(r, role);
    make_link(r);
}

void add_clinician(request *r) {
    invite(r, "clinician");
}

void add_caregiver(request *r) {
    invite(r, "caregiver");
}

void add_patient(request *r) {
    if (!is_username_free(r))
        return;
    const json_t *made =
        query_row(&r->t, "INSERT INTO patients (time_zone, started_on)"
                         " VALUES (:time_zone, local_date(:time_zone, :now)) RETURNING id");
    set_from(&r->t, "patient", made, "id");
    invite(r, "patient");
}

void list_clinicians(request *r) {
    reply_new(r, MHD_HTTP_OK,
              json_pack("{s:O}", "clinicians",
                        query(&r->t, "SELECT id, role, name, username,"
                                     "  password_hash IS NOT NULL AS \"joined?\" FROM accounts"
                                     " WHERE patient IS NULL ORDER BY name COLLATE NOCASE")));
}

static void scrub(request *r) {
    database_scrub(&r->server->db);
}

/* A clinician's account if :patient is not set, and otherwise a caregiver's. */
void remove_account(request *r) {
    if (!query_row(&r->t, "DELETE FROM accounts WHERE id = :account AND patient IS :patient"
                          " AND role != 'patient' RETURNING id")) {
        refuse_missing(r);
        return;
    }
    r->committed = scrub;
    reply_empty(r);
}

/* So there is always one left. */
void remove_clinician(request *r) {
    if (query_row(&r->t, "SELECT 1 FROM accounts WHERE id = :account AND id = :me"))
        refuse(r, MHD_HTTP_CONFLICT, "Only another clinician can remove your account.");
    else
        remove_account(r);
}
