/* Blocks of several layers. They follow the rules of graph.h; each comment gives the modules that
 * the block reads under `name`, and any other there must be read by the caller. Norms use PyTorch's
 * default epsilon. */
#ifndef REACH_BLOCKS_H
#define REACH_BLOCKS_H

#include "graph.h"

REACH_BEGIN

/* fc2(gelu(fc1(x))) */
REACH_API reach_value reach_mlp(reach_graph *graph, const char *name, reach_value x);

/* x + fc2(gelu(fc1(x))), the bottleneck adapter of Houlsby et al. `name` names the second term. */
REACH_API reach_value reach_adapter(reach_graph *graph, const char *name, reach_value x);

/* `nn.TransformerEncoder` on [batch, tokens, features], post-norm with ReLU. It has as many
 * layers.N.{self_attn, norm1, linear1, linear2, norm2} as the weights hold. A pre-norm or GELU
 * encoder has the same weights, and needs layers of your own; so does a final `norm`. */
REACH_API reach_value reach_encoder(reach_graph *graph, const char *name, reach_value x, int heads);

/* An MLP-Mixer block: norm1 and the MLP `modality` across tokens, then norm2 and the MLP `feature`
 * across features. */
REACH_API reach_value reach_mixer(reach_graph *graph, const char *name, reach_value x);

/* A post-norm block from `x` to `context`: attention, adapter1, norm1, then the MLP `feedforward`,
 * adapter2, norm2. */
REACH_API reach_value reach_cross_block(reach_graph *graph, const char *name, reach_value x,
                                        reach_value context, int heads);

/* Hara's 3D ResNet or ResNeXt, without its last pool and classifier: conv1, bn1, maxpool, and
 * layer1 to layer4. The weights tell the kind and number of blocks, and the shortcut. `name` may be
 * empty, and other modules under it are left alone. */
REACH_API reach_value reach_resnet3d(reach_graph *graph, const char *name, reach_value x);

REACH_END
#endif
