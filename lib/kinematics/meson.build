sources += files(
  'agreement.c', 'butterworth.c', 'movement.c', 'paths.c', 'pearson.c', 'sparc.c', 'speed.c',
)
