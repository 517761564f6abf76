sources += files('assess.c')
