command_sources += files('agree.c', 'arms.c', 'correlate.c', 'kinematics.c')
