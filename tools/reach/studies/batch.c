/* Assesses each row of a manifest in a worker process, and keeps the results in a journal. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../video/assess.h"
#include "copies.h"
#include "digest.h"
#include "journal.h"
#include "manifest.h"
#include "processes.h"
#include "results.h"
#include "shards.h"

/* A network that runs in less memory than this gets a video on each core, which scales better. */
enum { SMALL_RUN_BYTES = 64 << 20 };

typedef struct batch {
    invocation *call;
    shard shard;
    double timeout_s;
    table manifest;
    bool has_video_files;
    size_t kept[MAX_COLUMNS], kept_count; /* the manifest's columns that the output repeats */
    reach_selection selection;
    reach_model *model; /* may be NULL */
    tidy tidy;
    digest settings; /* of all that a result comes from, but for its video */
    journal journal;
    json_t *columns; /* from `result_columns` */
    json_t **cells;  /* of each of the shard's rows */
    size_t count, resumed, withheld, failed;
    const char *system_fault; /* a row's error, if the computer was at fault in any */
} batch;

static const reach_model_info *model_info(const batch *b) {
    return b->model ? reach_model_describe(b->model) : NULL;
}

static size_t row_of(const batch *b, size_t job) {
    return b->shard.number - 1 + job * b->shard.count;
}

static const char *video_of(const batch *b, size_t job) {
    return table_text(&b->manifest, row_of(b, job), table_column(&b->manifest, "video"));
}

/* Any option counts unless it is listed here, and one that names a file counts by its contents. */
static reach_status digest_settings(const invocation *call, digest *d, reach_error *error) {
    static const char *const harmless[] = {"output", "shard", "timeout", "json", "threads"};
    *d = (digest){""};
    const option_spec *spec;
    for (size_t i = 0; (spec = spec_at(call->command, i)); i++) {
        bool counts = true;
        for (size_t k = 0; k < COUNT_OF(harmless); k++)
            counts &= strcmp(spec->name, harmless[k]) != 0;
        const char *value = option(call, spec->name);
        if (!counts || !value)
            continue;
        digest_add_text(d, spec->name);
        if (spec->writes) /* only that it is asked for */
            continue;
        if (spec->value && !strcmp(spec->value, "FILE"))
            TRY(digest_add_file(d, call->context, value, error));
        else
            digest_add_text(d, value);
    }
    return REACH_OK;
}

/* In a worker. */

/* A result is used again only under the same key. */
static reach_status key_of_job(const batch *b, const reach_context *context, size_t job,
                               const char *path, digest *key, reach_error *error) {
    *key = b->settings;
    digest_add_text(key, video_of(b, job));
    return digest_add_file(key, context, path, error);
}

static reach_status assess(const batch *b, reach_context *context, const char *path, json_t **cells,
                           reach_error *error) {
    invocation call = *b->call;
    call.context = context;
    reach_source *source;
    reach_result result;
    TRY(open_source(&call, path, &source, error));
    const reach_assess_options options = {.model = b->model, .selection = b->selection};
    const reach_status status = reach_assess_source(context, source, &options, &result, error);
    reach_source_close(source);
    TRY(status);
    json_t *report = result_json(&result, b->model);
    reach_result_free(context, &result);
    *cells = result_cells(report, b->columns);
    if (!b->tidy.series.path)
        json_object_del(json_object_get(report, "motion"), "speed");
    if (b->tidy.series.path || b->tidy.repetitions.path)
        json_object_set(*cells, "report", report);
    json_decref(report);
    return *cells ? REACH_OK : OUT_OF_MEMORY(error);
}

/* Gives the `key`, and the `cells` unless the journal has them. */
static reach_status score_row(const void *user, reach_context *context, size_t job, json_t **reply,
                              reach_error *error) {
    const batch *b = user;
    file_path path;
    digest key, after;
    json_t *cells = NULL;
    TRY(manifest_video(&b->manifest, row_of(b, job), &path, error));
    TRY(key_of_job(b, context, job, path.text, &key, error));
    if (!journal_find(&b->journal, key.text)) {
        TRY(assess(b, context, path.text, &cells, error));
        if (key_of_job(b, context, job, path.text, &after, error) != REACH_OK ||
            strcmp(key.text, after.text) != 0) {
            json_decref(cells);
            return DATA_ERROR(error, "%s: it changed while it was read", path.text);
        }
    }
    *reply = json_pack("{s:s, s:o*}", "key", key.text, "cells", cells);
    return *reply ? REACH_OK : OUT_OF_MEMORY(error);
}

/* In the command's own process. */

/* Failures stay out of the journal, so that the next run tries them again. */
static reach_status finish_row(void *user, size_t job, const job_outcome *outcome,
                               reach_error *error) {
    batch *b = user;
    const char *key = text_at(outcome->result, "key");
    json_t *fresh = json_object_get(outcome->result, "cells"), *cells;
    if (outcome->status == REACH_ERROR_CANCELLED)
        cells = json_pack("{s:s+++}", "error", video_of(b, job), ": the process that read it ",
                          outcome->problem, "; the same command tries it again");
    else if (outcome->status != REACH_OK)
        cells = json_pack("{s:s}", "error", outcome->problem);
    else
        cells = json_incref(fresh ? fresh : journal_find(&b->journal, key));
    if (!(b->cells[job] = cells))
        return OUT_OF_MEMORY(error);
    if (is_system_fault(outcome->status))
        b->system_fault = text_at(cells, "error");
    b->failed += text_at(cells, "error") != NULL;
    b->withheld += text_at(cells, "withheld") != NULL;
    b->resumed += !fresh && !text_at(cells, "error");
    return fresh ? journal_add(&b->journal, key, fresh, error) : REACH_OK;
}

static reach_status score_rows(batch *b, reach_error *error) {
    const reach_context *context = b->call->context;
    const size_t threads = reach_context_threads(context);
    size_t processes = threads < MAX_PROCESSES ? threads : MAX_PROCESSES;
    if (b->count < processes ||
        (b->model && reach_model_run_bytes(context, b->model) > SMALL_RUN_BYTES))
        processes = 1;
    if (b->has_video_files) /* once, and not in each worker */
        load_media();
    const process_jobs jobs = {
        .noun = "Video",
        .count = b->count,
        .processes = processes,
        .settings = {.threads = (int)(threads / processes), .isa = reach_context_isa(context)},
        .timeout_s = b->timeout_s,
        .run = score_row,
        .finish = finish_row,
        .user = b,
    };
    return run_in_processes(&jobs, error);
}

static void print_table(FILE *stream, const void *contents) {
    const batch *b = contents;
    const char *name;
    const json_t *usual;
    size_t at;
    for (at = 0; at < b->kept_count; at++)
        table_print_text(stream, at, table_heading(&b->manifest, b->kept[at]));
    json_object_foreach(b->columns, name, usual) {
        table_print_text(stream, at++, name);
    }
    for (size_t job = 0; job < b->count; job++) {
        fputc('\n', stream);
        for (at = 0; at < b->kept_count; at++)
            table_print_text(stream, at, table_text(&b->manifest, row_of(b, job), b->kept[at]));
        json_object_foreach(b->columns, name, usual) {
            const json_t *own = json_object_get(b->cells[job], name);
            table_print_cell(stream, at++, own ? own : usual);
        }
    }
    fputc('\n', stream);
}

static void print_text(const json_t *report) {
    const bool scores = text_at(report, "provenance");
    printf("%s %.0f of %.0f videos", scores ? "Scored" : "Measured",
           number_at(report, "rows") - number_at(report, "failed"), number_at(report, "rows"));
    if (number_at(report, "resumed") > 0)
        printf(", %.0f of them in an earlier run", number_at(report, "resumed"));
    putchar('\n');
    print_summary_rows(report);
    if (scores)
        print_provenance(report);
    if (scores && number_at(report, "withheld") > 0)
        printf("Scores withheld: %.0f\n", number_at(report, "withheld"));
    if (text_at(report, "first_error"))
        printf("The column 'error' says why %.0f have no %s. The first: %s\n",
               number_at(report, "failed"), scores ? "score" : "measures",
               printable(text_at(report, "first_error")).message);
}

static reach_status report(const batch *b, reach_error *error) {
    const char *first_error = NULL;
    for (size_t job = 0; job < b->count && !first_error; job++)
        first_error = text_at(b->cells[job], "error");
    json_t *made =
        json_pack("{s:i, s:i, s:i, s:i, s:i, s:s?, s:i}", "rows", (int)b->count, "scored",
                  b->model ? (int)(b->count - b->failed) : 0, "resumed", (int)b->resumed, "failed",
                  (int)b->failed, "withheld", (int)b->withheld, "first_error", first_error,
                  "summary_rows", (int)b->manifest.summary_rows);
    json_object_update_new(made, provenance_json(model_info(b)));
    return print_report(b->call, made, print_text, error);
}

static reach_status read_manifest(batch *b, reach_error *error) {
    table *t = &b->manifest;
    TRY(study_read(b->call->operands[0], (const char *[]){"video", NULL}, t, error));
    if (!table_rows(t))
        return DATA_ERROR(error, "%s: it lists no videos", t->path);
    TRY(guard_copy(option(b->call, "output"), COPY_SCORES, t, true, error));
    for (size_t row = 0; row < table_rows(t); row++) {
        file_path video;
        struct stat facts;
        if (manifest_video(t, row, &video, NULL) != REACH_OK || stat(video.text, &facts) != 0)
            continue;
        TRY(guard_input(video.text, error));
        b->has_video_files |= S_ISREG(facts.st_mode);
    }
    b->count = (table_rows(t) + b->shard.count - b->shard.number) / b->shard.count;
    b->cells = calloc(b->count + 1, sizeof(json_t *));
    return b->cells ? REACH_OK : OUT_OF_MEMORY(error);
}

static reach_status load_model(batch *b, reach_error *error) {
    const char *path = option(b->call, "model");
    digest after;
    TRY(digest_settings(b->call, &b->settings, error));
    if (!path)
        return REACH_OK;
    TRY(load_scoring_model(b->call->context, path, &b->model, error));
    TRY(digest_settings(b->call, &after, error));
    return strcmp(b->settings.text, after.text)
               ? DATA_ERROR(error, "%s: it changed while it was read", path)
               : REACH_OK;
}

/* A table of scores may serve as a manifest, and gets new results. */
static reach_status choose_columns(batch *b, reach_error *error) {
    const table *t = &b->manifest;
    if (!(b->columns = result_columns(model_info(b))))
        return OUT_OF_MEMORY(error);
    for (size_t column = 0; column < table_columns(t); column++)
        if (!is_result(t, column))
            b->kept[b->kept_count++] = column;
    if (b->kept_count + json_object_size(b->columns) > MAX_COLUMNS)
        return DATA_ERROR(error, "%s: with the results, it would be past the limit of %d columns",
                          t->path, MAX_COLUMNS);
    const char *name;
    const json_t *usual;
    json_object_foreach(b->columns, name, usual) {
        size_t column;
        TRY(table_only_column(t, name, &column, error));
        if (column != NO_COLUMN && !is_result(t, column))
            return DATA_ERROR(error, "%s: the results have a column '%s' too, so rename its own",
                              t->path, name);
    }
    return REACH_OK;
}

/* The manifest's cells that the output repeats: of a job's row, or of the header. */
static json_t *kept_cells(const batch *b, const size_t *job) {
    json_t *cells = json_array();
    for (size_t i = 0; i < b->kept_count; i++)
        json_array_append_new(
            cells, json_string(job ? table_text(&b->manifest, row_of(b, *job), b->kept[i])
                                   : table_heading(&b->manifest, b->kept[i])));
    return cells;
}

static reach_status open_tidy(batch *b, reach_error *error) {
    json_t *leading = kept_cells(b, NULL);
    const reach_status status =
        tidy_open(b->call, REACH_FROM_FLOW, b->selection.task, leading, &b->tidy, error);
    json_decref(leading);
    return status;
}

static reach_status save_tidy(batch *b, reach_error *error) {
    for (size_t job = 0; job < b->count && (b->tidy.repetitions.path || b->tidy.series.path);
         job++) {
        const json_t *report = json_object_get(b->cells[job], "report");
        const json_t *speed = json_object_get(measures_in(report), "speed"),
                     *values = json_object_get(speed, "heights_s");
        reach_motion motion = {.speed = calloc(json_array_size(values) + 1, sizeof(double)),
                               .first_s = number_at(speed, "first_s"),
                               .rate_hz = number_at(speed, "rate_hz"),
                               .count = json_array_size(values)};
        if (!motion.speed)
            return OUT_OF_MEMORY(error);
        for (size_t i = 0; i < motion.count; i++)
            motion.speed[i] = json_number_value(json_array_get(values, i));
        const time_series over_time = series_of_motion(&motion);
        json_t *names = kept_cells(b, &job);
        tidy_add(&b->tidy, names, report ? report : b->cells[job], &over_time);
        json_decref(names);
        free(motion.speed);
    }
    return tidy_save(&b->tidy, error);
}

static reach_status give_results(const batch *b, reach_error *error) {
    const char *output = option(b->call, "output");
    if (!b->journal.file) /* a pipe, perhaps standard output, which then gets no report */
        return save_text(output, print_table, b, error);
    /* Hours may have passed, and someone may have worked in the old table. */
    TRY(guard_copy(output, COPY_SCORES, &b->manifest, false, error));
    TRY(save_copy(output, print_table, b, error));
    mark_shard(output, b->shard);
    return report(b, error);
}

static reach_status run_batch(batch *b, reach_error *error) {
    TRY(option_shard(b->call, &b->shard, error));
    TRY(option_positive(b->call, "rate", &(double){0}, error));
    TRY(option_positive(b->call, "timeout", &b->timeout_s, error));
    TRY(option_selection(b->call, &b->selection, error));
    TRY(open_context(b->call, error));
    TRY(read_manifest(b, error));
    TRY(journal_open(option(b->call, "output"), &b->journal, error));
    TRY(load_model(b, error));
    TRY(choose_columns(b, error));
    TRY(open_tidy(b, error));
    TRY(score_rows(b, error));
    TRY(save_tidy(b, error));
    TRY(give_results(b, error));
    return b->system_fault ? FAIL(error, REACH_ERROR_SYSTEM,
                                  "%s; the same command resumes from there", b->system_fault)
                           : REACH_OK;
}

static reach_status run(invocation *call, reach_error *error) {
    batch b = {.call = call, .timeout_s = 60};
    const reach_status status = run_batch(&b, error);
    call->failed = b.failed;
    journal_close(&b.journal, status == REACH_OK && !b.failed);
    for (size_t job = 0; b.cells && job < b.count; job++)
        json_decref(b.cells[job]);
    free(b.cells);
    tidy_close(&b.tidy);
    json_decref(b.columns);
    reach_model_destroy(b.model);
    table_free(&b.manifest);
    return status;
}

const command batch_command = {
    .name = "batch",
    .summary = "Measure and score every video in a manifest; run it again to resume",
    .usage = "MANIFEST [--model FILE] -o SCORES.csv",
    .example = "study/manifest.csv --model model.safetensors -o scores.csv",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            {"model", "FILE", "a model file, from 'reach convert' (default: no scores)", 'm'},
            OPTION_OUTPUT("FILE", "the manifest's columns, with the results added",
                          &deferred_output),
            OPTIONS_SELECTION,
            OPTIONS_TIDY,
            {"shard", "I/N", "only every Nth row, from row I on; 0/N is N/N"},
            {"timeout", "SECONDS", "without progress, after which a video fails (default: 60)"},
            OPTION_RATE,
            OPTION_JSON,
            OPTIONS_COMPUTE,
        },
    .run = run,
};
