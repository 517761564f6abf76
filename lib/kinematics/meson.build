sources += files('concordance.c', 'fft.c', 'offset.c', 'velocities.c')
sources += files(
  'agreement.c', 'alignment.c', 'arm.c', 'arm_measures.c', 'butterworth.c', 'drink.c', 'gaps.c',
  'glitches.c', 'kinematics.c', 'marker_sets.c', 'measures.c', 'movement.c', 'noise.c', 'paths.c',
  'pearson.c', 'posture.c', 'repetitions.c', 'segments.c', 'sparc.c', 'speed.c', 'stops.c',
)
