/* What `convert` and `inspect` say of a model's settings. */
#include <stdio.h>

#include "../cli.h"

/* Null where it is not known. */
static json_t *count_json(size_t count) {
    return count ? json_integer((json_int_t)count) : json_null();
}

json_t *model_json(const reach_model_info *info) {
    static const char *const framings[] = {"whole", "centre", "torchvision"};
    if (!info->architecture)
        return json_pack("{s:n}", "architecture");
    const reach_clip_settings *c = &info->clip;
    json_t *settings = json_pack(
        "{s:o, s:o, s:o, s:[fff], s:[fff], s:s}", "classes", count_json(info->classes), "frames",
        count_json(c->frames), "size", count_json(c->size), "mean", c->mean[0], c->mean[1],
        c->mean[2], "std", c->std[0], c->std[1], c->std[2], "framing", framings[c->framing]);
    if (info->assesses)
        json_object_set_new(settings, "heads", count_json(info->heads));
    if (c->flow_channels)
        json_object_update_new(settings,
                               json_pack("{s:i, s:f, s:f}", "flow_channels", (int)c->flow_channels,
                                         "flow_bound", c->flow_bound, "flow_interval_s",
                                         c->flow_interval_s));
    if (c->runs)
        json_object_update_new(settings, json_pack("{s:i, s:f}", "frame_runs", (int)c->runs,
                                                   "run_rate_hz", c->run_rate_hz));
    return json_pack("{s:s, s:s, s:o, s:s, s:o, s:o?}", "architecture", info->architecture,
                     "description", info->description, "trained_on", json_text(info->trained_on),
                     "provenance", reach_provenance_name(info->provenance), "settings", settings,
                     "unused", *info->unused ? json_text(info->unused) : NULL);
}

void print_model(const json_t *model) {
    if (!text_at(model, "architecture")) {
        puts("Architecture: none recognised");
        return;
    }
    printf("Architecture: %s\n", text_at(model, "description"));
    print_provenance(model);
    const char *key;
    const json_t *value;
    json_object_foreach(json_object_get(model, "settings"), key, value) {
        printf("  %-16s%s\n", key, json_is_null(value) ? "not stated" : listed(value).message);
    }
    if (text_at(model, "unused"))
        printf("Not used: %s\n", text_at(model, "unused"));
}

reach_status advise_conversion(reach_status status, const reach_model_info *info,
                               reach_error *error) {
    if (status == REACH_ERROR_NOT_FOUND)
        return advise(status, error, "if only the names differ, see --rename");
    if (status != REACH_ERROR_UNSTATED)
        return status;
    if (!info->architecture)
        return advise(status, error, "choose one with --key");
    const bool frames = info->clip.frames, size = info->clip.size,
               heads = info->heads || !info->assesses;
    if (frames && size && heads)
        return advise(status, error,
                      "see --frames, --size, --heads, --mean, --std and --flow-bound");
    return advise(status, error, "give%s%s%s, or --preset paper", frames ? "" : " --frames",
                  size ? "" : " --size", heads ? "" : " --heads");
}
