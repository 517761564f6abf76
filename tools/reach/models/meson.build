command_sources += files(
  'bench.c', 'bench_text.c', 'comparison.c', 'convert.c', 'dump.c', 'inspect.c', 'rounding.c', 'seed.c',
  'summary.c', 'taps.c', 'verify.c', 'verify_text.c',
)
