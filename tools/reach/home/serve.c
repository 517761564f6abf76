/* The options of the server's commands, which `reach` and the server program both read. */
#include "home.h"

const command serve_command = {
    .name = "serve",
    .summary = "Run the home programme: a web application for patients and their clinicians",
    .usage = "--data FOLDER [--model FILE]",
    .example = "--data clinic",
    .options =
        {
            {"data", "FOLDER", "for the database and the uploads; it is made if need be", 0, true},
            {"model", "FILE", "scores the videos (default: motion measures only)", 'm'},
            {"demo", NULL, "let a model that is not clinical set levels; every page says so"},
            OPTION_CONTENT,
            {"listen", "ADDRESS", "off loopback it needs TLS or --proxy (default: 127.0.0.1)"},
            {"port", "N", "0 takes any that is free (default: 8080)", 'p'},
            {"tls-cert", "FILE", "the certificate chain for HTTPS, in PEM"},
            {"tls-key", "FILE", "its private key, in PEM"},
            {"proxy", "URL", "states that a proxy provides TLS, at this https:// address"},
            {"keep-videos", NULL, "do not delete a video once it is assessed"},
            {"upload-mb", "N", "the largest video (default: 200)"},
            {"time-limit", "SECONDS", "for assessing a video (default: 300)"},
            {"reset", "USERNAME", "also print a link that sets a new password for that account"},
            OPTION_THREADS,
        },
    .run = run_in_server,
};

const command backup_command = {
    .name = "backup",
    .summary = "Copy a server's database and videos to a new folder, even while it runs",
    .usage = "--data FOLDER -o BACKUP",
    .example = "--data clinic -o clinic-monday",
    .options =
        {
            {.name = "data", .value = "FOLDER", .help = "the server's folder", .required = true},
            {.name = "output",
             .value = "BACKUP",
             .help = "a new or empty folder",
             .letter = 'o',
             .required = true},
            OPTION_JSON,
        },
    .run = run_in_server,
};

const command restore_command = {
    .name = "restore",
    .summary = "Check a backup, and make a server's folder from it",
    .usage = "BACKUP --data FOLDER",
    .example = "clinic-monday --data clinic",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            {.name = "data", .value = "FOLDER", .help = "a new or empty folder", .required = true},
            OPTION_JSON,
        },
    .run = run_in_server,
};
