#include "html.h"

#include <stdlib.h>
#include <string.h>

static const char opening[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<style>\n"
    "body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 940px; margin: 1.5em "
    "auto; padding: 0 1em }\n"
    "h1 { font-size: 1.4em; overflow-wrap: anywhere } h2 { font-size: 1.1em; margin: 1.2em 0 .3em "
    "}\n"
    "p { margin: .3em 0 } small { color: #4b5563; font-weight: normal }\n"
    "th { text-align: left; font-weight: normal; color: #4b5563; padding-right: 1.5em }\n"
    "progress { width: 16em; accent-color: #1f6fb5 }\n"
    ".caution { background: #fff4d6; border-left: 4px solid #b7791f; padding: .3em .7em }\n"
    ".strip { display: flex; gap: 4px } figure { flex: 1; margin: 0; text-align: center }\n"
    "img { width: 100%; display: block; margin-bottom: 4px; outline: 1px solid #d5dae1 }\n"
    "td { padding-right: 1.5em } .rows th { font-size: .85em; vertical-align: bottom }\n"
    ".sides { display: flex; gap: 1em } .sides > div { flex: 1; min-width: 0 }\n"
    ".legend { font-size: .85em; color: #4b5563; margin-left: 60px }\n"
    ".legend span::before { content: ''; display: inline-block; vertical-align: middle;\n"
    "  margin: 0 .4em 0 1em; background: var(--colour); width: 1.4em; height: 1em }\n"
    ".legend .line::before { height: 2px }\n"
    ".legend .dot::before { width: 7px; height: 7px; border-radius: 50% }\n"
    "svg { width: 100%; font-size: 13px; fill: #4b5563 }\n</style>\n";

void write_escaped(FILE *out, const char *text) {
    for (; *text; text++)
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

void write_file_name(FILE *out, const char *path) {
    const char *name = strchr(path, '\0');
    for (bool in_name = false; name > path && !(in_name && name[-1] == '/'); name--)
        in_name |= name[-1] != '/';
    write_escaped(out, name);
}

reach_status save_html(const char *path, const char *title, html_body *body, const void *contents,
                       reach_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return OUT_OF_MEMORY(error);
    fprintf(out, "%s<title>%s</title>\n", opening, title);
    reach_status status = body(out, contents, error);
    fputs("</html>\n", out);
    if ((ferror(out) | fclose(out)) && status == REACH_OK)
        status = OUT_OF_MEMORY(error);
    if (status == REACH_OK)
        status = reach_file_save(path, text, size, error);
    free(text);
    return status;
}
