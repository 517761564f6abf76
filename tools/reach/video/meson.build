command_sources += files('assess.c', 'classify.c', 'flow.c', 'labels.c', 'page.c', 'preprocess.c')
