sources += files(
  'clip.c', 'flow.c', 'folder.c', 'inputs.c', 'limb.c', 'meter.c', 'paint.c', 'read.c', 'resize.c',
  'trace.c', 'tvl1.c',
)
