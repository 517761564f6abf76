command_sources += files(
  'batch.c', 'confusion.c', 'copies.c', 'digest.c', 'eval.c', 'grading.c', 'journal.c', 'manifest.c',
  'pooling.c', 'processes.c', 'results.c', 'shards.c', 'simulate.c', 'split.c', 'units.c',
)
study_dependencies = [dependency('libxxhash', version: '>=0.8')]
