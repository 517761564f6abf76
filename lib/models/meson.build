sources += files(
  'architecture.c', 'blocks.c', 'convert.c', 'foreign.c', 'metadata.c', 'model.c', 'provenance.c',
  'resnet.c', 'seeded.c', 'two_stream.c', 'video_resnet.c',
)
