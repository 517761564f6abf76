/* One HTTP request, and the routes that answer it. */
#ifndef REACH_SERVER_REQUEST_H
#define REACH_SERVER_REQUEST_H

#include <microhttpd.h>

#include "server.h"

enum { MAX_JSON_BYTES = 16384 };

typedef struct request request;

/* It runs inside the request's transaction, whose values are the path's {names}, the body's fields,
 * and :me and :my_role. It replies, or refuses before it has changed anything. */
typedef void handler(request *r);

typedef enum audience { ANYONE, SIGNED_IN, CLINICIANS } audience;

typedef struct route {
    const char *method, *path;
    audience audience; /* a {patient} narrows it to clinicians and that patient's own accounts */
    handler *handle;
    const char *fields; /* of the JSON body, with ? after those that may be left out */
} route;

struct request {
    server *server;
    struct MHD_Connection *connection;
    const route *route;
    transaction t;
    const json_t *account;
    /* Runs if the transaction commits, before the answer is sent. */
    handler *committed;

    unsigned status; /* 0 until there is an answer */
    struct MHD_Response *response;

    uint64_t received, max_bytes;
    int upload;        /* a descriptor, or -1 */
    token upload_name; /* empty once the queue owns the file */
    char body[MAX_JSON_BYTES];
};

/* http.c */

enum MHD_Result handle_request(void *user, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **state);
void end_request(void *user, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason);
/* "" if there is none. */
const char *header(const request *r, const char *name);
/* A text among the transaction's values, or NULL. */
const char *given(const request *r, const char *name);

/* listen.c */

bool is_loopback(const struct sockaddr *address);

/* routes.c */

/* Sets the route and the path's values, or refuses. */
bool find_route(request *r, const char *method, const char *path);
/* Whether the caller may use the route; if not, it refuses. */
bool admit(request *r);

/* fields.c */

/* Checks the body against the route's fields and sets their values, or refuses. */
bool read_fields(request *r);
/* Whether it is a real date or time from 1900 on, just as `strftime` writes it. Accepts NULL. */
bool is_written_as(const char *text, const char *format);

/* reply.c. A later answer replaces an earlier one. */

/* Takes `response`. */
void reply_with(request *r, unsigned status, struct MHD_Response *response, const char *type);
/* Borrows `body`. */
void reply(request *r, unsigned status, const json_t *body);
/* Takes `body`. */
void reply_new(request *r, unsigned status, json_t *body);
void reply_empty(request *r);
/* Sends what `print` prints as a file to save. */
void reply_download(request *r, const char *type, const char *name,
                    void (*print)(FILE *stream, const void *contents), const void *contents);
/* Follows a Range header, without which Safari plays no video. */
void reply_file(request *r, int folder, const char *path, const char *type);
/* The message is for the user to read. Returns false. */
bool refuse(request *r, unsigned status, const char *format, ...) REACH_PRINTF(3, 4);
bool refuse_missing(request *r);
bool refuse_full(request *r);
void add_header(request *r, const char *name, const char *format, ...) REACH_PRINTF(3, 4);

/* logins.c. The two that hash commit the transaction so far, since that takes a while. */

/* Sets the account from the cookie and checks the CSRF token, or refuses. */
bool identify(request *r);
/* Whether :password is that of the account with :username; if not, it refuses. */
bool check_password(request *r);
/* Sets :password_hash from :new_password, or refuses. */
bool hash_password(request *r);
/* Signs :me in, and replies as `show_login` does. */
void start_login(request *r);
handler sign_in, show_login, sign_out, change_password;

/* guesses.c */

/* Whether the caller may try a password for :username; if not, it refuses. */
bool may_guess(request *r);
void note_wrong_guess(request *r);
/* The caller has shown that they are :me. */
void note_sign_in(request *r);

/* levels.c */

handler answer_questions, set_level, dismiss_alert;

/* accounts.c */

handler show_link, use_link, make_link, list_clinicians, add_clinician, remove_clinician,
    add_patient, add_caregiver, remove_account;

/* patients.c */

handler list_patients, show_patient, change_patient, export_patient, delete_patient;

/* programme.c */

handler list_exercises, show_picture, show_video, show_today, tick, untick, show_month;

/* evaluations.c */

/* Those of :patient, oldest first; of one :month or :evaluation, or the :newest few, if set. */
json_t *find_evaluations(request *r);
/* Whether :patient is under the daily limit; if not, it refuses. */
bool may_add_evaluation(request *r);
/* Adds one from the values that are named as its columns and replies with it, or refuses. */
bool add_evaluation(request *r, const char *source, unsigned status);
handler list_evaluations, show_evaluation, download_results;

/* uploads.c */

/* Both refuse if they fail. */
void start_upload(request *r, uint64_t declared_bytes);
void continue_upload(request *r, const char *data, size_t size);
/* Puts the file on the disk for good. */
void finish_upload(request *r);
/* Deletes the file, unless the queue has it. */
void end_upload(request *r);
handler add_video, download_video;

/* reminders.c */

extern const char *const weekdays[7];
handler set_reminders, download_reminders;

/* pages.c */

/* Answers any path outside /api/. */
void show_page(request *r, const char *method, const char *path);

#endif
