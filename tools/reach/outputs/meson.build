command_sources += files('guard.c', 'kinds.c', 'leftovers.c')
