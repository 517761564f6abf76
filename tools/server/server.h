/* The state of the process, and the parts that start and stop with it. */
#ifndef REACH_SERVER_H
#define REACH_SERVER_H

#include <limits.h>

#include "../reach/home/home.h"
#include "database.h"

#define DATABASE_FILE "reach.db"
#define UPLOADS "uploads"
#define SUMS "SHA256SUMS" /* in a backup only */

enum { MEGABYTE = 1000000, TOKEN_BYTES = 24 };

/* Random or hashed bytes, in hexadecimal. */
typedef struct token {
    char text[2 * TOKEN_BYTES + 1];
} token;

typedef struct queue queue;

typedef struct server {
    const invocation *call;
    char **arguments;
    bool demo, keep_videos;
    size_t upload_mb, time_limit_s;
    json_t *exercises;
    char *home_page;
    token pages_version;

    int folder, uploads; /* descriptors; the first holds the lock */
    file_path uploads_path;
    atomic_bool needs_erasing; /* a video could not be deleted */
    database db;
    queue *queue;

    struct MHD_Daemon *daemon;
    char *certificate, *key;
    const char *proxy;
    bool secure;                   /* browsers come by HTTPS */
    char local_url[512], url[512]; /* where it listens, and where browsers find it */
} server;

/* folder.c */

/* Makes and locks the folder of --data, and opens its database. */
reach_status open_folder(server *s, reach_error *error);
/* Tries again to erase what a full disk or another program's reading has held up. */
void finish_erasing(server *s);
void close_folder(server *s);
file_path path_in(const char *folder, const char *name);

/* videos.c */

bool is_video_name(const char *name);
bool holds_videos(const char *uploads);
/* What a video is called until its row is committed. */
file_path partial_name(const char *video);
/* Gives it its own name, unless it has that already. */
void complete_upload(const server *s, const char *video);
/* Deletes the videos that rows have let go of. Outside a transaction only. */
void erase_videos(server *s);
/* Clears up after a server that was killed, and counts the videos that no row names. */
reach_status sweep_uploads(server *s, size_t *unknown, reach_error *error);
/* Counts the videos that a row names, and that are not there. */
reach_status count_missing_videos(server *s, size_t *missing, reach_error *error);

/* levels.c */

/* Raises an alert if the score of :evaluation is a sharp fall. */
void note_fall(transaction *t);
/* The same for a video, and for the scores that were given while it waited for its own. */
void note_falls_since(transaction *t);
/* Lets a clinical model's scores from schema 1 count again, and counts those of other models. */
reach_status confirm_old_scores(server *s, size_t *unconfirmed, reach_error *error);

/* backup.c */

reach_status back_up(invocation *call, reach_error *error);
reach_status restore(invocation *call, reach_error *error);

/* listen.c */

/* Checks the options and takes the port, before anything is written. */
reach_status open_port(server *s, int *listener, reach_error *error);
/* Takes the socket if it succeeds. */
reach_status start_listening(server *s, int listener, reach_error *error);
void stop_listening(server *s);

/* pages.c */

reach_status prepare_pages(server *s, reach_error *error);

/* logins.c */

token new_token(void);
token hash_of(const char *text);

/* accounts.c */

/* A link for the account of --reset, or else for the first clinician unless there is one. */
reach_status link_at_start(server *s, token *link, reach_error *error);

/* queue.c */

/* The `due_at` of a job that goes before all others. */
#define DUE_FIRST "-1"

/* Returns once the first assessor has loaded the model. */
reach_status queue_start(server *s, reach_error *error);
void queue_stop(server *s);
void queue_wake(queue *q);
/* From 0 to 1; negative unless that evaluation is being assessed. */
double queue_progress(queue *q, json_int_t evaluation);
/* Whether the score of a video sets a level. */
bool queue_sets_levels(const queue *q);
/* The `provenance_json` of the model as it was at the start. */
const json_t *queue_first_model(const queue *q);

/* assessor.c. The server runs itself under this name, with a socket as standard input. */

#define ASSESSOR "reach-assessor"

enum { MAX_MESSAGE_BYTES = 8192 };

/* Loads the model and sends its `provenance_json`. Then it answers tasks on files in uploads/:
 *
 *   {"video"}          {"progress"} now and then, and at last {"score", "withheld", "motion"}
 *   {"video", "copy"}  {"type"}, once it has written the copy without the video's tags
 *
 * A failure is {"error", "status", "bad_video"}, where the last says that no other try can help. */
void run_assessor(invocation *call);

/* child.c */

/* Takes the message. */
bool send_message(int socket, json_t *message);
/* That of an assessor's answer, which may be NULL. */
reach_status status_of_answer(const json_t *answer, reach_error *error);

#endif
