sources += files('calibration.c', 'openpose.c', 'skeleton.c', 'toml.c')
