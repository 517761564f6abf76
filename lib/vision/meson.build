sources += files(
  'appearance.c', 'clip.c', 'flow.c', 'folder.c', 'inputs.c', 'limb.c', 'meter.c', 'motion.c',
  'paint.c', 'read.c', 'replay.c', 'resize.c', 'trace.c', 'tvl1.c',
)
