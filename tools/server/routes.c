/* Every route of the API, and who may use it. docs/server-api.md describes them. */
#include <stdlib.h>
#include <string.h>

#include "request.h"

#define PATIENT "/api/patients/{patient}"

static const route routes[] = {
    {"POST", "/api/link", ANYONE, show_link, "token"},
    {"POST", "/api/join", ANYONE, use_link, "token new_password name? username? time_zone?"},
    {"POST", "/api/login", ANYONE, sign_in, "username password"},
    {"GET", "/api/login", SIGNED_IN, show_login},
    {"DELETE", "/api/login", SIGNED_IN, sign_out},
    {"PUT", "/api/password", SIGNED_IN, change_password, "password new_password"},

    {"GET", "/api/exercises", SIGNED_IN, list_exercises},
    {"GET", "/api/exercises/{exercise}/picture", SIGNED_IN, show_picture},
    {"GET", "/api/exercises/{exercise}/video", SIGNED_IN, show_video},

    {"GET", "/api/clinicians", CLINICIANS, list_clinicians},
    {"POST", "/api/clinicians", CLINICIANS, add_clinician, "name username"},
    {"DELETE", "/api/clinicians/{account}", CLINICIANS, remove_clinician},
    {"POST", "/api/accounts/{account}/link", CLINICIANS, make_link},
    {"GET", "/api/results.csv", CLINICIANS, download_results},
    {"GET", "/api/patients", CLINICIANS, list_patients},
    {"POST", "/api/patients", CLINICIANS, add_patient, "name username time_zone"},
    {"POST", PATIENT "/caregivers", CLINICIANS, add_caregiver, "name username"},
    {"POST", PATIENT "/level", CLINICIANS, set_level, "score hold? allow_higher?"},
    {"DELETE", PATIENT "/alerts/{evaluation}", CLINICIANS, dismiss_alert},

    {"GET", PATIENT, SIGNED_IN, show_patient},
    {"PATCH", PATIENT, SIGNED_IN, change_patient, "name? onset_date? affected_side? time_zone?"},
    {"DELETE", PATIENT, SIGNED_IN, delete_patient, "password"},
    {"DELETE", PATIENT "/caregivers/{account}", SIGNED_IN, remove_account},
    {"GET", PATIENT "/export.json", SIGNED_IN, export_patient},
    {"GET", PATIENT "/results.csv", SIGNED_IN, download_results},
    {"POST", PATIENT "/videos", SIGNED_IN, add_video},
    {"POST", PATIENT "/questionnaire", SIGNED_IN, answer_questions, "halfway grasps smooth"},
    {"GET", PATIENT "/evaluations", SIGNED_IN, list_evaluations},
    {"GET", PATIENT "/evaluations/{evaluation}", SIGNED_IN, show_evaluation},
    {"GET", PATIENT "/evaluations/{evaluation}/video", SIGNED_IN, download_video},
    {"GET", PATIENT "/today", SIGNED_IN, show_today},
    {"PUT", PATIENT "/days/{date}/{exercise}", SIGNED_IN, tick},
    {"DELETE", PATIENT "/days/{date}/{exercise}", SIGNED_IN, untick},
    {"GET", PATIENT "/months/{month}", SIGNED_IN, show_month},
    {"PUT", PATIENT "/reminders", SIGNED_IN, set_reminders, "times weekdays"},
    {"GET", PATIENT "/reminders.ics", SIGNED_IN, download_reminders},
};

/* Gives the values of the pattern's {names}, or NULL if the path does not fit. Those made of digits
 * alone are numbers, so that SQL compares them as such. */
static json_t *match(const char *pattern, const char *path) {
    json_t *values = json_object();
    while (*pattern && *path) {
        const size_t size = strcspn(path, "/"), digits = strspn(path, "0123456789");
        char name[16];
        if (*pattern == '{' && size && sscanf(pattern, "{%15[a-z]", name) == 1) {
            if (json_object_set_new(values, name,
                                    digits == size ? json_integer(strtoll(path, NULL, 10))
                                                   : json_stringn(path, size)))
                break;
            pattern = strchr(pattern, '}') + 1;
            path += size;
        } else if (*pattern == *path) {
            pattern++;
            path++;
        } else {
            break;
        }
    }
    if (!*pattern && !*path)
        return values;
    json_decref(values);
    return NULL;
}

bool find_route(request *r, const char *method, const char *path) {
    char others[64] = "";
    for (size_t i = 0; i < COUNT_OF(routes) && !r->route; i++) {
        json_t *values = match(routes[i].path, path);
        if (values && strcmp(method, routes[i].method) != 0)
            sprintf(strchr(others, '\0'), ", %s", routes[i].method);
        else if (values && json_object_update(r->t.values, values) == 0)
            r->route = &routes[i];
        json_decref(values);
    }
    if (r->route)
        return true;
    if (!*others)
        return refuse_missing(r);
    refuse(r, MHD_HTTP_METHOD_NOT_ALLOWED, "This address takes %s.", others + 2);
    add_header(r, "Allow", "%s", others + 2);
    return false;
}

bool admit(request *r) {
    if (r->route->audience == ANYONE)
        return true;
    if (!identify(r))
        return false;
    if (r->route->audience == CLINICIANS && strcmp(given(r, "my_role"), "clinician") != 0)
        return refuse(r, MHD_HTTP_FORBIDDEN, "Only a clinician can do this.");
    /* Another's patient looks the same as one that does not exist. */
    return !strstr(r->route->path, "{patient}") ||
           query_row(&r->t, "SELECT 1 FROM patients p, accounts a WHERE p.id = :patient"
                            " AND a.id = :me AND (a.role = 'clinician' OR a.patient = p.id)") ||
           refuse_missing(r);
}
