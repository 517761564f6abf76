sources += files('trc.c', 'trc_read.c')
