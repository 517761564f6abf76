#include "models/architecture.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/clip_settings.h"
#include "graph/graph.h"
#include "models/resnet.h"
#include "models/two_stream.h"

static size_t size_of(const reach_tensors *weights, const char *name, int axis) {
    const reach_tensor *weight = reach_tensors_find(weights, name);
    return weight && axis < weight->shape.rank ? weight->shape.dims[axis] : 0;
}

static size_t count_keys(const reach_tensors *weights, const char *pattern) {
    size_t count = 0;
    for (size_t i = 0; i < weights->entries.count; i++)
        count += fnmatch(pattern, weights->entries.items[i].name, 0) == 0;
    return count;
}

static void describe_streams(const reach_tensors *weights, reach_model_info *info) {
    const bool rgb = strcmp(info->architecture, "flow_only") != 0;
    const bool flow = strcmp(info->architecture, "rgb_only") != 0;
    info->assesses = true;
    if (flow)
        info->clip.flow_channels = size_of(weights, "flow.backbone.conv1.weight", 1) == 2 ? 2 : 3;
    const char *convs =
        rgb ? "rgb.backbone.layer*.conv?.weight" : "flow.backbone.layer*.conv?.weight";
    snprintf(info->description, sizeof info->description, "The %s network, on 3D ResNet-%zu",
             rgb && flow ? "two-stream"
             : rgb       ? "RGB-only"
                         : "flow-only",
             count_keys(weights, convs) + 2);
}

static void describe_hara(const reach_tensors *weights, reach_model_info *info) {
    const char *grouped = "layer1.0.conv2.weight";
    snprintf(info->description, sizeof info->description, "Hara's 3D %s-%zu, shortcut %c",
             size_of(weights, grouped, 0) > size_of(weights, grouped, 1) ? "ResNeXt" : "ResNet",
             count_keys(weights, "layer*.conv?.weight") + 2,
             count_keys(weights, "*.downsample.*") ? 'B' : 'A');
}

static void describe_torchvision(const reach_tensors *weights, reach_model_info *info) {
    snprintf(info->description, sizeof info->description, "torchvision's %s_%zu",
             count_keys(weights, "stem.3.*")                       ? "r2plus1d"
             : size_of(weights, "layer4.0.conv1.0.weight", 2) == 1 ? "mc3"
                                                                   : "r3d",
             count_keys(weights, "layer*.conv?.1.weight") + 2);
}

static reach_value clip_input(reach_graph *g, const char *name, size_t channels,
                              const reach_clip_settings *clip) {
    const reach_shape shape = {5, {1, channels, clip->frames, clip->size, clip->size}};
    return reach_graph_input(g, name, shape, REACH_ROW_MAJOR);
}

static reach_value rgb_input(reach_graph *g, const reach_model_info *info) {
    return clip_input(g, "input.rgb", 3, &info->clip);
}

static reach_value flow_input(reach_graph *g, const reach_model_info *info) {
    return clip_input(g, "input.flow", info->clip.flow_channels, &info->clip);
}

static reach_value two_stream(reach_graph *g, const reach_model_info *info) {
    const reach_value rgb = rgb_input(g, info); /* the inputs are numbered in this order */
    return reach_two_stream(g, rgb, flow_input(g, info), (int)info->heads);
}

static reach_value rgb_only(reach_graph *g, const reach_model_info *info) {
    return reach_one_stream(g, "rgb", rgb_input(g, info), (int)info->heads);
}

static reach_value flow_only(reach_graph *g, const reach_model_info *info) {
    return reach_one_stream(g, "flow", flow_input(g, info), (int)info->heads);
}

static reach_value hara(reach_graph *g, const reach_model_info *info) {
    return reach_resnet_head(g, reach_resnet3d(g, "", rgb_input(g, info)));
}

static reach_value torchvision(reach_graph *g, const reach_model_info *info) {
    return reach_resnet_head(g, reach_video_resnet(g, rgb_input(g, info)));
}

#define HARA_COLOURS .mean = {0.4345, 0.4051, 0.3775}, .std = {0.2768, 0.2713, 0.2737}

#define ASSESSOR                                                                                \
    "classifier.weight", .clip = {HARA_COLOURS, .flow_bound = 20, .flow_interval_s = 1.0 / 30}, \
                         .describe = describe_streams

/* Of two that fit a checkpoint equally well, the first is taken. */
static const architecture architectures[] = {
    {"rgb_only", " rgb classifier ", ASSESSOR, .build = rgb_only},
    {"flow_only", " flow classifier ", ASSESSOR, .build = flow_only},
    {"two_stream", " rgb flow mixer cross classifier ", ASSESSOR, .build = two_stream},
    {"hara_resnet", " conv1 bn1 layer1 layer2 layer3 layer4 fc ", "fc.weight",
     .clip = {16, 112, HARA_COLOURS, .runs = 1, .framing = REACH_FRAMING_CENTRE},
     .describe = describe_hara, .build = hara},
    {"torchvision_resnet", " stem layer1 layer2 layer3 layer4 fc ", "fc.weight",
     .clip = {16,
              112,
              {0.43216, 0.394666, 0.37645},
              {0.22803, 0.22145, 0.216989},
              .runs = 1,
              .run_rate_hz = 15,
              .framing = REACH_FRAMING_TORCHVISION},
     .describe = describe_torchvision, .build = torchvision},
};

const architecture *reach_architecture_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (!strcmp(architectures[i].name, name))
            return &architectures[i];
    return NULL;
}

static bool is_own_key(const architecture *a, const char *key) {
    char module[32];
    snprintf(module, sizeof module, " %.*s ", (int)strcspn(key, "."), key);
    return strchr(key, '.') && strstr(a->modules, module);
}

reach_status reach_architecture_of(const reach_tensors *weights, const architecture **found,
                                   reach_error *error) {
    const size_t total = weights->entries.count;
    size_t most = 0;
    *found = architectures;
    for (const architecture *a = architectures; a < architectures + COUNT_OF(architectures); a++) {
        size_t count = 0;
        for (size_t i = 0; i < total; i++)
            count += is_own_key(a, weights->entries.items[i].name);
        *found = count > most ? a : *found;
        most = max_size(count, most);
    }
    if (most > total / 4) /* most networks have a `classifier` or an `fc` */
        return REACH_OK;
    size_t stranger = 0;
    while (stranger < total && is_own_key(*found, weights->entries.items[stranger].name))
        stranger++;
    return FAIL(error, REACH_ERROR_NOT_FOUND,
                "keys such as '%.200s' belong to no known architecture, which would have "
                "'rgb.backbone.conv1.weight', 'conv1.weight' or 'stem.0.weight'",
                total ? reach_tensors_name(weights, stranger) : "");
}

reach_model_info reach_default_info(const architecture *a, const reach_tensors *weights) {
    reach_model_info info = {a->name, .trained_on = "unknown", .clip = a->clip,
                             .classes = size_of(weights, a->head, 0)};
    a->describe(weights, &info);
    return info;
}

reach_status reach_build_network(reach_context *context, const reach_tensors *weights,
                                 const reach_model_info *info, reach_graph **graph,
                                 reach_error *error) {
    *graph = NULL;
    TRY(reach_check_clip_settings(&info->clip, error));
    TRY(reach_graph_create(context, weights, graph, error));

    const architecture *a = reach_architecture_named(info->architecture);
    reach_graph_output(*graph, a->build(*graph, info), REACH_ROW_MAJOR);
    reach_graph_claim(*graph, "");
    const reach_status status = reach_graph_check(*graph, error);
    if (status != REACH_OK) {
        reach_graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}
