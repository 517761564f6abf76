sources += files(
  'arena.c', 'fuse.c', 'graph.c', 'plan.c', 'row_layers.c', 'run.c', 'shape_layers.c',
  'volume_layers.c',
)
