/* Reports as single HTML files, with no scripts or outside links. */
#ifndef REACH_CLI_HTML_H
#define REACH_CLI_HTML_H

#include "cli.h"

void write_escaped(FILE *out, const char *text);
/* Not the whole path, which may name a patient or a user to whoever gets the page. */
void write_file_name(FILE *out, const char *path);

typedef reach_status html_body(FILE *out, const void *contents, reach_error *error);

reach_status save_html(const char *path, const char *title, html_body *body, const void *contents,
                       reach_error *error);

#endif
