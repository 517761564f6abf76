sources += files('assess.c', 'cuts.c', 'training.c')
