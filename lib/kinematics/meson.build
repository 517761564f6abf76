sources += files('concordance.c', 'fft.c', 'offset.c', 'velocities.c')
sources += files(
  'agreement.c', 'alignment.c', 'arm.c', 'butterworth.c', 'glitches.c', 'marker_sets.c',
  'movement.c', 'paths.c', 'pearson.c', 'sparc.c', 'speed.c',
)
