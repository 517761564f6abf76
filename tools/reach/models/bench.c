#include "bench.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../outputs/outputs.h"
#include "../video/assess.h"

enum { MAX_RUNS = 1000, MAX_THREAD_COUNTS = 32 };

enum { DECODE, FLOW, NETWORK, STAGES };

typedef struct bench {
    invocation *call;
    reach_selection selection;
    const char *model_path;
    size_t runs;
    json_t *events; /* in Chrome's trace format */
    double origin_s;
    /* Of a pass over the video: the stage that it is in (STAGES for none) and since when, and the
     * time in each. */
    size_t stage;
    double since_s, stage_s[STAGES];

    /* For one thread count. */
    reach_model *model;
    reach_tensors *inputs;
    reach_run *run;
    float *logits;
    double *seconds; /* [step or whole network][run] */
    json_t *stages;
    json_t *verdict; /* of assessing the video: its `score`, or why that is `withheld` */
} bench;

static void trace(const bench *b, const char *name, const char *category, double start_s,
                  double duration_s) {
    if (b->events)
        json_array_append_new(b->events, json_pack("{s:s, s:s, s:s, s:I, s:I, s:i, s:i}", "name",
                                                   name, "cat", category, "ph", "X", "ts",
                                                   (json_int_t)((start_s - b->origin_s) * 1e6),
                                                   "dur", (json_int_t)(duration_s * 1e6), "pid", 1,
                                                   "tid", reach_context_threads(b->call->context)));
}

/* Each repetition goes through the stages in turn, so their times add up. */
static void enter_stage(bench *b, size_t stage) {
    const double time_s = now_s();
    if (b->stage < NETWORK)
        trace(b, b->stage == DECODE ? "decode" : "flow", "stage", b->since_s, time_s - b->since_s);
    if (b->stage < STAGES)
        b->stage_s[b->stage] += time_s - b->since_s;
    b->stage = stage;
    b->since_s = time_s;
}

/* Draws nothing, so as not to disturb the timing. */
static bool note_stage(void *user, const char *stage, double done) {
    static const char *const names[STAGES] = {REACH_STAGE_FRAMES, REACH_STAGE_FLOW,
                                              REACH_STAGE_NETWORK};
    (void)done;
    bench *b = user;
    for (size_t i = 0; b->stage < STAGES && i < STAGES; i++)
        if (i != b->stage && !strcmp(stage, names[i]))
            enter_stage(b, i);
    return true;
}

static int rising(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static json_t *summarise(double *seconds, size_t count) {
    qsort(seconds, count, sizeof *seconds, rising);
    return json_pack("{s:f, s:f, s:f, s:i}", "median_s",
                     (seconds[count / 2] + seconds[(count - 1) / 2]) / 2, "min_s", seconds[0],
                     "max_s", seconds[count - 1], "runs", (int)count);
}

static json_t *summarise_work(double *seconds, size_t count, double flops, double executed_flops) {
    json_t *summary = summarise(seconds, count);
    const double giga = 1e9 * fmax(json_real_value(json_object_get(summary, "median_s")), 1e-9);
    json_object_update_new(summary, json_pack("{s:f, s:f}", "gflops", flops / giga,
                                              "executed_gflops", executed_flops / giga));
    return summary;
}

/* As `assess` does it, or for a classifier as `classify` does. The inputs are kept. */
static reach_status read_video(bench *b, reach_source *source, reach_error *error) {
    reach_context *context = b->call->context;
    const reach_model_info *info = reach_model_describe(b->model);
    if (!info->assesses)
        return reach_source_read(context, source, &info->clip, &b->inputs, NULL, error);
    reach_result result;
    const reach_assess_options options = {
        .model = b->model, .keep_inputs = true, .selection = b->selection};
    TRY(reach_assess_source(context, source, &options, &result, error));
    json_decref(b->verdict);
    b->verdict = score_json(&result, b->model);
    b->inputs = result.inputs;
    result.inputs = NULL;
    reach_result_free(context, &result);
    return REACH_OK;
}

static reach_status time_video(bench *b, const char *path, reach_error *error) {
    double decoding[MAX_RUNS], flow[MAX_RUNS];
    const bool has_flow = reach_model_describe(b->model)->clip.flow_channels;
    for (size_t i = 0; i < b->runs; i++) {
        show_progress(NULL, "Timing the video", (double)i / (double)b->runs);
        reach_tensors_destroy(b->inputs);
        b->inputs = NULL;
        b->stage_s[DECODE] = b->stage_s[FLOW] = 0;
        enter_stage(b, DECODE);
        reach_source *source;
        TRY(open_source(b->call, path, &source, error));
        const reach_status status = read_video(b, source, error);
        enter_stage(b, STAGES);
        reach_source_close(source);
        TRY(status);
        decoding[i] = b->stage_s[DECODE];
        flow[i] = b->stage_s[FLOW];
    }
    json_object_set_new(b->stages, "decode", summarise(decoding, b->runs));
    if (has_flow)
        json_object_set_new(b->stages, "flow", summarise(flow, b->runs));
    return REACH_OK;
}

static reach_status make_noise(bench *b, reach_error *error) {
    const reach_plan *plan = reach_model_plan(b->model);
    TRY(reach_tensors_create(b->call->context, &b->inputs, error));
    for (size_t i = 0; reach_plan_input_name(plan, i); i++) {
        const reach_shape shape = reach_plan_input_shape(plan, i);
        float *values;
        TRY(reach_tensors_allocate(b->inputs, reach_plan_input_name(plan, i), shape, &values,
                                   error));
        for (size_t k = 0, count = reach_shape_count(shape); k < count; k++)
            values[k] = (float)(int32_t)(uint32_t)(k * k * 2654435761U) * 0x1p-31F;
    }
    return REACH_OK;
}

static reach_status time_network(bench *b, reach_error *error) {
    const reach_plan *plan = reach_model_plan(b->model);
    const size_t steps = reach_plan_step_count(plan);
    const float *inputs[REACH_MAX_INPUTS];
    b->logits = calloc(reach_model_describe(b->model)->classes, sizeof *b->logits);
    b->seconds = calloc((steps + 1) * b->runs, sizeof *b->seconds);
    if (!b->logits || !b->seconds)
        return OUT_OF_MEMORY(error);
    TRY(reach_model_inputs(b->call->context, plan, b->inputs, 0, inputs, error));
    TRY(reach_run_create(b->call->context, plan, &b->run, error));
    TRY(reach_run_execute(b->run, inputs, &b->logits, error)); /* warms up */
    for (size_t i = 0; i < b->runs; i++) {
        show_progress(NULL, "Timing the network", (double)i / (double)b->runs);
        double start_s = now_s();
        TRY(reach_run_execute(b->run, inputs, &b->logits, error));
        trace(b, "network", "stage", start_s, b->seconds[steps * b->runs + i] = now_s() - start_s);
        for (size_t s = 0; s < steps; s++) {
            const reach_step *step = reach_plan_step(plan, s);
            const double duration_s = b->seconds[s * b->runs + i] =
                reach_run_step_seconds(b->run, s);
            trace(b, step->name, step->algorithm, start_s, duration_s);
            start_s += duration_s;
        }
    }
    return REACH_OK;
}

/* The text after "key:" in one of the kernel's tables. */
static const char *system_fact(const char *path, const char *key, char line[256]) {
    const char *fact = NULL;
    FILE *file = fopen(path, "re");
    while (file && !fact && fgets(line, 256, file))
        fact = strncmp(line, key, strlen(key)) ? NULL : strchr(line, ':');
    if (file)
        fclose(file);
    line[fact ? strcspn(line, "\n") : 0] = '\0';
    return fact ? fact + strspn(fact, ": \t") : "unknown";
}

/* Null if a layer beat it, which shows that something disturbed the measuring. */
static json_t *peak_json(const reach_context *context, const json_t *layers) {
    const double peak = reach_context_peak_gflops(context);
    for (size_t i = 0; i < json_array_size(layers); i++)
        if (number_at(json_array_get(layers, i), "executed_gflops") > peak)
            return json_null();
    return json_real(peak);
}

static json_t *describe(const bench *b) {
    const reach_context *context = b->call->context;
    const reach_plan *plan = reach_model_plan(b->model);
    const reach_model_info *info = reach_model_describe(b->model);
    const size_t steps = reach_plan_step_count(plan);
    json_t *layers = json_array();
    double flops = 0, executed_flops = 0;
    for (size_t s = 0; s < steps; s++) {
        const reach_step *step = reach_plan_step(plan, s);
        json_t *layer = json_pack("{s:s, s:s}", "name", step->name, "algorithm", step->algorithm);
        json_object_update_new(layer, summarise_work(b->seconds + s * b->runs, b->runs, step->flops,
                                                     step->executed_flops));
        json_array_append_new(layers, layer);
        flops += step->flops;
        executed_flops += step->executed_flops;
    }
    char line[256];
    /* getrusage would count the memory of the process that started this one. */
    const json_int_t memory_kb = strtoll(system_fact("/proc/self/status", "VmHWM", line), NULL, 10);
    json_t *made =
        json_pack("{s:o, s:s, s:i, s:o, s:I, s:s, s:i, s:i, s:O, s:o, s:o, s:o}", "cpu",
                  json_text(system_fact("/proc/cpuinfo", "model name", line)), "isa",
                  reach_context_isa(context), "threads", reach_context_threads(context),
                  "peak_gflops", peak_json(context, layers), "peak_memory_bytes", memory_kb * 1024,
                  "architecture", info->architecture, "frames", (int)info->clip.frames, "size",
                  (int)info->clip.size, "stages", b->stages, "network",
                  summarise_work(b->seconds + steps * b->runs, b->runs, flops, executed_flops),
                  "logits", json_floats(b->logits, info->classes), "layers", layers);
    /* A score that is withheld takes the logits with it. */
    json_object_update_new(made, b->verdict ? json_incref(b->verdict) : provenance_json(info));
    return made;
}

static reach_status time_stages(bench *b, reach_error *error) {
    const invocation *call = b->call;
    const double start_s = now_s();
    TRY(load_any_model(call->context, b->model_path, &b->model, error));
    double load_s = now_s() - start_s;
    trace(b, "load", "stage", start_s, load_s);
    json_object_set_new(b->stages, "load", summarise(&load_s, 1));
    if (option(call, "video"))
        TRY(time_video(b, option(call, "video"), error));
    else if (option(call, "inputs"))
        TRY(reach_tensors_load(call->context, option(call, "inputs"), &b->inputs, error));
    else
        TRY(make_noise(b, error));
    return time_network(b, error);
}

static reach_status measure(bench b, int threads, json_t *results, reach_error *error) {
    const reach_settings settings = {threads, option(b.call, "isa"), note_stage, .user = &b};
    reach_context_destroy(b.call->context);
    TRY(reach_context_create(&settings, &b.call->context, error));
    b.stages = json_object();
    reach_status status = time_stages(&b, error);
    if (status == REACH_OK && json_array_append_new(results, describe(&b)) != 0)
        status = OUT_OF_MEMORY(error);
    json_decref(b.stages);
    json_decref(b.verdict);
    free(b.seconds);
    free(b.logits);
    reach_run_destroy(b.run);
    reach_tensors_destroy(b.inputs);
    reach_model_destroy(b.model);
    return status;
}

/* The file is unlinked once it is open, so that not even a kill leaves it behind. */
static reach_status seed_model(invocation *call, FILE **held, file_path *path, reach_error *error) {
    char folder[PATH_MAX];
    TRY(make_scratch(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", folder, error));
    snprintf(path->text, sizeof path->text, "%s/seeded", folder);
    show_progress(NULL, "Seeding weights", 0);
    TRY(reach_context_create(NULL, &call->context, error));
    TRY(reach_model_seed(call->context, false, 0, path->text, error));
    if (!(*held = fopen(path->text, "re")))
        return SYSTEM_ERROR(error, "%s: %m", path->text);
    unlink(path->text);
    rmdir(folder);
    snprintf(path->text, sizeof path->text, "/proc/self/fd/%d", fileno(*held));
    return REACH_OK;
}

static reach_status save_trace(json_t *events, const char *path, reach_error *error) {
    json_t *whole = json_pack("{s:O}", "traceEvents", events);
    char *text = json_dumps(whole, JSON_COMPACT);
    const reach_status status =
        text ? reach_file_save(path, text, strlen(text), error) : OUT_OF_MEMORY(error);
    free(text);
    json_decref(whole);
    return status;
}

/* The JSON is the last thread count's result, with all of them under "by_threads". */
static reach_status report(const bench *b, json_t *results, reach_error *error) {
    if (b->events)
        TRY(save_trace(b->events, option(b->call, "trace"), error));

    json_t *last = json_copy(json_array_get(results, json_array_size(results) - 1));
    if (json_array_size(results) > 1)
        json_object_set(last, "by_threads", results);
    return print_report(b->call, last, print_bench, error);
}

static reach_status run(invocation *call, reach_error *error) {
    bench b = {call, .model_path = option(call, "model"), .runs = 5, .stage = STAGES,
               .origin_s = now_s()};
    double threads[MAX_THREAD_COUNTS] = {0};
    size_t count = MAX_THREAD_COUNTS;
    TRY(option_whole(call, "runs", 1, MAX_RUNS, &b.runs, error));
    TRY(option_selection(call, &b.selection, error));
    TRY(option_numbers(call, "threads", threads, &count, error));
    for (size_t i = 0; i < count; i++)
        if (threads[i] != floor(threads[i]) || threads[i] < 1 || threads[i] > REACH_MAX_THREADS)
            return USAGE_ERROR(error, "--threads takes whole numbers from 1 to %d",
                               REACH_MAX_THREADS);

    file_path seeded_path;
    FILE *seeded = NULL;
    if (!b.model_path) {
        TRY(seed_model(call, &seeded, &seeded_path, error));
        b.model_path = seeded_path.text;
    }
    b.events = option(call, "trace") ? json_array() : NULL;
    json_t *results = json_array();
    reach_status status = REACH_OK;
    for (size_t i = 0; status == REACH_OK && (i < count || i == 0); i++)
        status = measure(b, (int)threads[i], results, error);
    if (status == REACH_OK)
        status = report(&b, results, error);
    json_decref(results);
    json_decref(b.events);
    if (seeded)
        fclose(seeded);
    return status;
}

const command bench_command = {
    "bench",
    "Time a network, stage by stage and layer by layer",
    "[--model FILE]",
    "--threads 1,2 --video visit1.mp4 --trace trace.json",
    .options =
        {
            {"model", "FILE", "a model file (default: the paper's network, seeded)", 'm'},
            {"video", "VIDEO", "also time decoding and flow, and run on this clip"},
            OPTIONS_SELECTION,
            {"inputs", "DUMP", "run on the inputs in this dump (default: noise)"},
            {"runs", "N", "timed passes, after one to warm up (default: 5)"},
            {"threads", "N,N,...", "thread counts to time (default: all the cores allowed)", 't'},
            {"trace", "FILE", "write a trace that Perfetto opens", .writes = &trace_output},
            OPTION_RATE,
            OPTION_JSON,
            OPTION_ISA,
        },
    .run = run,
};
