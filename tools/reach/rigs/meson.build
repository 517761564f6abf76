command_sources += files('overlay.c', 'rig.c', 'track.c', 'triangulate.c')
