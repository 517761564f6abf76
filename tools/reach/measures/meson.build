command_sources += files(
  'page.c', 'plot.c', 'selection.c', 'series.c', 'text.c', 'tidy.c', 'trials.c',
)
