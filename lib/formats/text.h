/* Lines and numbers in text files, whatever the host's locale. */
#ifndef REACH_FORMATS_TEXT_H
#define REACH_FORMATS_TEXT_H

#include "base/words.h"
#include "formats/file.h"

/* The file after any byte order mark. Refuses UTF-16 and other files with zero bytes. */
reach_status reach_text_of(mapping file, span *text, reach_error *error);

/* Takes a line, which LF, CR or both end, from the front of `rest`. */
span reach_take_line(span *rest);

/* Takes a finite decimal number from the front of `rest`, to within two units of the last place.
 * `marks` lists the characters that may be its decimal mark. */
bool reach_take_number(span *rest, const char *marks, double *number);
/* With six decimals. The number is below 1e12. */
void reach_write_number(FILE *stream, double number);
void reach_write_count(FILE *stream, const char *before, size_t count);

#endif
