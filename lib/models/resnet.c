/* The 3D ResNets and ResNeXts of Hara et al., under their own key names. */
#include "models/resnet.h"

reach_value reach_resnet_stages(reach_graph *g, reach_value x, resnet_block *block,
                                const void *design) {
    for (int stage = 1; stage <= 4; stage++) {
        reach_graph_enter(g, "layer%d", stage);
        reach_graph_claim(g, "");
        for (int i = 0; i == 0 || reach_graph_has(g, "%d", i); i++) {
            reach_graph_enter(g, "%d", i);
            x = reach_graph_leave(g, block(g, x, stage > 1 && i == 0 ? 2 : 1, design));
        }
        x = reach_graph_leave(g, x);
    }
    return x;
}

reach_value reach_resnet_projection(reach_graph *g, reach_value x, int time_stride, int stride) {
    reach_graph_enter(g, "downsample");
    x = reach_conv3d(g, "0", x, &(reach_conv3d_params){{1, 1, 1}, {time_stride, stride, stride}});
    return reach_graph_leave(g, resnet_norm(g, "1", x));
}

reach_value reach_resnet_head(reach_graph *g, reach_value x) {
    return reach_linear(g, "fc", reach_flatten(g, reach_avg_pool3d(g, "avgpool", x, NULL), 1));
}

/* Decided once for the network, so that a block that lacks weights is an error. */
typedef struct design {
    bool bottleneck, projects;
    int groups;
} design;

static reach_value conv(reach_graph *g, const char *name, reach_value x, int kernel, int stride,
                        int groups) {
    const int padding = kernel / 2;
    return reach_conv3d(g, name, x,
                        &(reach_conv3d_params){.kernel = {kernel, kernel, kernel},
                                               .stride = {stride, stride, stride},
                                               .padding = {padding, padding, padding},
                                               .groups = groups});
}

/* Shortcut B projects. Shortcut A takes every other position, and adds channels of zeros. */
static reach_value shortcut(reach_graph *g, reach_value x, size_t channels, int stride,
                            const design *d) {
    const size_t inputs = reach_graph_shape(g, x).dims[1];
    if (d->projects &&
        (stride > 1 || (channels && inputs != channels) || reach_graph_has(g, "downsample")))
        return reach_resnet_projection(g, x, stride, stride);
    if (stride > 1)
        x = reach_avg_pool3d(g, NULL, x,
                             &(reach_pool3d_params){{1, 1, 1}, {stride, stride, stride}});
    return reach_graph_name(g, "downsample",
                            channels > inputs ? reach_pad(g, x, 1, channels - inputs) : x);
}

static reach_value block(reach_graph *g, reach_value x, int stride, const void *given) {
    const design *d = given;
    reach_value y;
    if (d->bottleneck) {
        y = reach_relu(g, resnet_norm(g, "bn1", conv(g, "conv1", x, 1, 1, 1)));
        y = reach_relu(g, resnet_norm(g, "bn2", conv(g, "conv2", y, 3, stride, d->groups)));
        y = resnet_norm(g, "bn3", conv(g, "conv3", y, 1, 1, 1));
    } else {
        y = reach_relu(g, resnet_norm(g, "bn1", conv(g, "conv1", x, 3, stride, 1)));
        y = resnet_norm(g, "bn2", conv(g, "conv2", y, 3, 1, 1));
    }
    x = shortcut(g, x, reach_graph_shape(g, y).dims[1], stride, d);
    return resnet_relu(g, "relu", reach_add(g, y, x));
}

static design design_of(const reach_graph *g) {
    design d = {.groups = 1};
    for (int stage = 1; stage <= 4; stage++) {
        d.bottleneck |= reach_graph_has(g, "layer%d.0.conv3", stage);
        d.projects |= reach_graph_has(g, "layer%d.0.downsample", stage);
    }
    const reach_shape grouped = reach_graph_weight_shape(g, "layer1.0.conv2.weight");
    if (grouped.dims[1] && grouped.dims[0] > grouped.dims[1])
        d.groups = (int)(grouped.dims[0] / grouped.dims[1]);
    return d;
}

reach_value reach_resnet3d(reach_graph *g, const char *name, reach_value x) {
    static const reach_pool3d_params pool = {{3, 3, 3}, .stride = {2, 2, 2}, .padding = {1, 1, 1}};
    reach_graph_enter(g, "%s", name);
    const design d = design_of(g);
    const int frames = (int)reach_graph_weight_shape(g, "conv1.weight").dims[2];
    x = reach_conv3d(g, "conv1", x,
                     &(reach_conv3d_params){{frames, 7, 7}, {1, 2, 2}, {frames / 2, 3, 3}});
    x = reach_max_pool3d(g, "maxpool", resnet_relu(g, "relu", resnet_norm(g, "bn1", x)), &pool);
    return reach_graph_leave(g, reach_resnet_stages(g, x, block, &d));
}
