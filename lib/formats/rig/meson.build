sources += files('calibration.c', 'openpose.c', 'toml.c')
