sources += files('c3d.c', 'load.c', 'timing.c', 'trc.c', 'trc_read.c')
