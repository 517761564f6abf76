/* Pickled settings as JSON. */
#ifndef REACH_FORMATS_PICKLE_JSON_H
#define REACH_FORMATS_PICKLE_JSON_H

#include <jansson.h>

#include "formats/pickle.h"

/* Numbers, NumPy's too, and texts stay what they are. A function or a module becomes its name, and
 * a dict or an object with attributes becomes a JSON object. All else becomes null, as does what is
 * past the limits of size. */
json_t *reach_pickle_json(const pickle *p, const object *o);

#endif
