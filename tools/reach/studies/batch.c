#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../outputs/outputs.h"
#include "journal.h"
#include "manifest.h"

enum { MOST_SHARDS = 100000, MOST_WORKERS = 64 };
/* A network that runs in less memory than this gets a video on each thread, which scales better. */
enum { SMALL_RUN_BYTES = 64 << 20 };

typedef struct stamp {
    char text[64];
} stamp;

typedef struct batch {
    const invocation *call;
    table manifest;
    size_t first_row, shards;
    size_t kept_columns; /* of the manifest */
    reach_model *model;
    stamp model_stamp;
    journal journal;
    json_t *rows; /* to write: the header, and one for each of the shard's rows */
    atomic_size_t resumed, failed;
    reach_context *own_contexts[MOST_WORKERS]; /* none, if there is one worker */
} batch;

static stamp stamp_of(const char *path) {
    struct stat facts;
    stamp s = {""};
    if (stat(path, &facts) == 0)
        snprintf(s.text, sizeof s.text, "%jd %jd.%09ld", (intmax_t)facts.st_size,
                 (intmax_t)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
    return s;
}

static reach_status read_shard(batch *b, reach_error *error) {
    const char *text = option(b->call, "shard");
    char index[8], count[8], rest;
    size_t shard = b->shards = 1;
    if (text && (sscanf(text, "%7[0-9]/%7[0-9]%c", index, count, &rest) != 2 ||
                 (b->shards = strtoul(count, NULL, 10)) - 1 >= MOST_SHARDS ||
                 (shard = strtoul(index, NULL, 10)) > b->shards))
        return USAGE_ERROR(error, "--shard takes I/N, with I from 1 to N, not '%s'", text);
    b->first_row = (shard + b->shards - 1) % b->shards;
    return REACH_OK;
}

/* The manifest's columns and ours. A file of scores may serve as a manifest, and gets new ones. */
static reach_status add_header(batch *b, reach_error *error) {
    const table *t = &b->manifest;
    json_t *header = json_array(), *ours = json_pack("[s]", "score");
    for (size_t i = 0; i < reach_model_describe(b->model)->classes; i++)
        json_array_append_new(ours, json_sprintf("p%zu", i));
    json_array_append_new(ours, json_string("trained_on"));
    json_array_append_new(ours, json_string("error"));

    const size_t columns = json_array_size(t->header), added = json_array_size(ours);
    const bool rescoring = columns > added && table_column(t, "score") + added == columns &&
                           table_column(t, "trained_on") + 2 == columns;
    b->kept_columns = rescoring ? columns - added : columns;
    for (size_t i = 0; i < b->kept_columns; i++)
        json_array_append(header, json_array_get(t->header, i));
    reach_status status = REACH_OK;
    for (size_t i = 0; i < added; i++) {
        const char *name = json_string_value(json_array_get(ours, i));
        if (table_column(t, name) < b->kept_columns)
            status = USAGE_ERROR(error, "%s: the results have a column '%s' too, so rename its own",
                                 t->path, name);
    }
    json_array_extend(header, ours);
    json_decref(ours);
    b->rows = json_pack("[o]", header);
    return status;
}

/* The score, and then the probabilities. */
static reach_status assess(const batch *b, size_t worker, const char *path, json_t **result,
                           reach_error *error) {
    invocation call = *b->call;
    reach_context *context = call.context =
        *b->own_contexts ? b->own_contexts[worker] : call.context;
    reach_source *source;
    reach_tensors *inputs = NULL;
    reach_assessment a;
    TRY(open_source(&call, path, &source, error));
    reach_status status = reach_source_read(context, source, &reach_model_describe(b->model)->clip,
                                            &inputs, NULL, error);
    if (status == REACH_OK)
        status = name_file(reach_assess(context, b->model, inputs, &a, error), path, error);
    reach_tensors_destroy(inputs);
    reach_source_close(source);
    TRY(status);
    *result = json_floats(a.probabilities, a.score_count);
    return json_array_insert_new(*result, 0, json_integer(a.score)) ? OUT_OF_MEMORY(error)
                                                                    : REACH_OK;
}

/* Gives the row's `result`, or else its `problem`. A failure here ends the whole batch. */
static reach_status find_result(batch *b, size_t row, size_t worker, json_t **result,
                                reach_error *problem, reach_error *error) {
    video_path path;
    if (manifest_video(&b->manifest, row, &path, problem) != REACH_OK)
        return REACH_OK;
    /* A result is used again only while all that it came from stays the same. */
    char key[PATH_MAX + 256];
    const char *rate = option(b->call, "rate");
    snprintf(key, sizeof key, "%s|%s|%.20s|%s|%s", reach_version(), b->model_stamp.text,
             rate ? rate : "", stamp_of(path.text).text,
             table_text(&b->manifest, row, table_column(&b->manifest, "video")));
    if ((*result = json_incref(json_object_get(b->journal.results, key)))) {
        b->resumed++;
        return REACH_OK;
    }
    return assess(b, worker, path.text, result, problem) == REACH_OK
               ? journal_add(&b->journal, key, *result, error)
               : REACH_OK;
}

static reach_status fill_row(void *user, size_t index, size_t worker, reach_error *error) {
    batch *b = user;
    const size_t row = b->first_row + index * b->shards;
    const reach_model_info *info = reach_model_describe(b->model);
    json_t *result = NULL, *cells = json_array_get(b->rows, index + 1);
    reach_error problem = {""};
    const reach_status status = find_result(b, row, worker, &result, &problem, error);
    b->failed += !result;
    int failed = 0;
    for (size_t i = 0; i < b->kept_columns; i++)
        failed |= json_array_append_new(cells, json_string(table_text(&b->manifest, row, i)));
    for (size_t i = 0; i <= info->classes; i++)
        failed |= json_array_append(cells, result ? json_array_get(result, i) : json_null());
    failed |= json_array_append_new(cells, json_text(info->trained_on));
    failed |= json_array_append_new(cells, json_text(problem.message));

    json_decref(result);
    return failed ? OUT_OF_MEMORY(error) : status;
}

static void print_text(const json_t *report) {
    printf("Scored %.0f of %.0f videos", number_at(report, "scored"), number_at(report, "rows"));
    if (number_at(report, "resumed") > 0)
        printf(", %.0f of them before an interruption", number_at(report, "resumed"));
    printf("\nTrained on: %s\n", text_at(report, "trained_on"));
    if (text_at(report, "caution"))
        puts(text_at(report, "caution"));
    if (text_at(report, "first_error"))
        printf("The column 'error' says why %.0f failed. The first: %s\n",
               number_at(report, "failed"), text_at(report, "first_error"));
}

static json_t *first_error(const json_t *rows) {
    for (size_t i = 1; i < json_array_size(rows); i++) {
        const json_t *cells = json_array_get(rows, i);
        json_t *text = json_array_get(cells, json_array_size(cells) - 1);
        if (json_string_length(text))
            return json_incref(text);
    }
    return NULL;
}

static reach_status report(const batch *b, reach_error *error) {
    const char *trained_on = reach_model_describe(b->model)->trained_on;
    const int rows = (int)json_array_size(b->rows) - 1, failed = (int)b->failed;
    if (!b->journal.file) /* the rows themselves may have gone to standard output */
        return REACH_OK;
    return print_report(
        b->call,
        json_pack("{s:i, s:i, s:i, s:i, s:o?, s:o, s:s?}", "rows", rows, "scored", rows - failed,
                  "resumed", (int)b->resumed, "failed", failed, "first_error", first_error(b->rows),
                  "trained_on", json_text(trained_on), "caution", reach_score_caution(trained_on)),
        print_text, error);
}

static reach_status prepare(batch *b, reach_error *error) {
    const char *model = option(b->call, "model"), *output = option(b->call, "output");
    TRY(read_shard(b, error));
    TRY(table_read(b->call->operands[0], (const char *[]){"video", NULL}, &b->manifest, error));
    if (!table_rows(&b->manifest))
        return USAGE_ERROR(error, "%s: it lists no videos", b->manifest.path);
    video_path video;
    for (size_t row = 0; row < table_rows(&b->manifest); row++)
        if (manifest_video(&b->manifest, row, &video, NULL) == REACH_OK)
            TRY(guard_input(video.text, error));
    b->model_stamp = stamp_of(model);
    TRY(load_scoring_model(b->call->context, model, &b->model, error));
    TRY(add_header(b, error));
    return journal_open(output, &b->journal, error);
}

static reach_status score_rows(batch *b, reach_error *error) {
    size_t count = 0, workers = reach_context_threads(b->call->context);
    for (size_t row = b->first_row; row < table_rows(&b->manifest); row += b->shards, count++)
        if (json_array_append_new(b->rows, json_array()))
            return OUT_OF_MEMORY(error);
    workers = workers < MOST_WORKERS ? workers : MOST_WORKERS;
    if (count < workers || reach_model_run_bytes(b->call->context, b->model) > SMALL_RUN_BYTES)
        workers = 1;
    const reach_settings alone = {1, option(b->call, "isa")};
    for (size_t i = 0; workers > 1 && i < workers; i++)
        TRY(reach_context_create(&alone, &b->own_contexts[i], error));
    TRY(run_jobs(&(job_list){"Video", count, fill_row, b}, workers, error));
    TRY(table_save(b->rows, option(b->call, "output"), error));
    return report(b, error);
}

static reach_status run(invocation *call, reach_error *error) {
    TRY(open_context(call, error));
    batch b = {call};
    reach_status status = prepare(&b, error);
    if (status == REACH_OK)
        status = score_rows(&b, error);
    call->failed = b.failed;
    journal_close(&b.journal, status == REACH_OK);
    for (size_t i = 0; i < MOST_WORKERS; i++)
        reach_context_destroy(b.own_contexts[i]);
    json_decref(b.rows);
    reach_model_destroy(b.model);
    table_free(&b.manifest);
    return status;
}

const command batch_command = {
    "batch",
    "Score every video in a manifest; run it again to resume",
    "MANIFEST --model FILE -o SCORES.csv",
    "study/manifest.csv --model model.safetensors -o scores.csv",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            OPTION_MODEL,
            OPTION_OUTPUT("FILE", "the manifest's columns, with the scores added", &scores_output),
            {"shard", "I/N", "only every Nth row, from row I on; 0/N is N/N"},
            OPTION_RATE,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
