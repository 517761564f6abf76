sources += files(
  'clip_settings.c', 'context.c', 'error.c', 'fit.c', 'memory.c', 'tensors.c', 'threads.c',
  'watch.c', 'words.c',
)
