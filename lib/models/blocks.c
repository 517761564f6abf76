/* Transformer, mixer and adapter blocks. */
#include "reach/blocks.h"

static void enter_block(reach_graph *g, const char *name) {
    reach_graph_claim(g, name);
    reach_graph_enter(g, "%s", name);
}

static reach_value norm(reach_graph *g, const char *name, reach_value x) {
    return reach_layer_norm(g, name, x, 1e-5F);
}

reach_value reach_mlp(reach_graph *g, const char *name, reach_value x) {
    enter_block(g, name);
    x = reach_gelu(g, reach_linear(g, "fc1", x));
    return reach_graph_leave(g, reach_linear(g, "fc2", x));
}

reach_value reach_adapter(reach_graph *g, const char *name, reach_value x) {
    return reach_add(g, x, reach_mlp(g, name, x));
}

static reach_value encoder_layer(reach_graph *g, reach_value x, int heads) {
    reach_value y = reach_graph_name(g, "dropout1", reach_attention(g, "self_attn", x, x, heads));
    x = norm(g, "norm1", reach_add(g, x, y));
    y = reach_graph_name(g, "dropout", reach_relu(g, reach_linear(g, "linear1", x)));
    y = reach_graph_name(g, "dropout2", reach_linear(g, "linear2", y));
    return norm(g, "norm2", reach_add(g, x, y));
}

reach_value reach_encoder(reach_graph *g, const char *name, reach_value x, int heads) {
    enter_block(g, name);
    for (int i = 0; i == 0 || reach_graph_has(g, "layers.%d", i); i++) {
        reach_graph_enter(g, "layers.%d", i);
        x = reach_graph_leave(g, encoder_layer(g, x, heads));
    }
    return reach_graph_leave(g, x);
}

reach_value reach_mixer(reach_graph *g, const char *name, reach_value x) {
    enter_block(g, name);
    const reach_value by_feature = reach_transpose(g, norm(g, "norm1", x), 1, 2);
    x = reach_add(g, x, reach_transpose(g, reach_mlp(g, "modality", by_feature), 1, 2));
    x = reach_add(g, x, reach_mlp(g, "feature", norm(g, "norm2", x)));
    return reach_graph_leave(g, x);
}

reach_value reach_cross_block(reach_graph *g, const char *name, reach_value x, reach_value context,
                              int heads) {
    enter_block(g, name);
    reach_value y = reach_attention(g, "attention", x, context, heads);
    x = norm(g, "norm1", reach_add(g, x, reach_adapter(g, "adapter1", y)));
    y = reach_mlp(g, "feedforward", x);
    x = norm(g, "norm2", reach_add(g, x, reach_adapter(g, "adapter2", y)));
    return reach_graph_leave(g, x);
}
