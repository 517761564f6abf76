command_sources += files(
  'batch.c', 'confusion.c', 'eval.c', 'grading.c', 'journal.c', 'manifest.c', 'simulate.c',
  'split.c',
)
