media_sources = files(
  'chunks.c', 'colour.c', 'container.c', 'decoder.c', 'encode.c', 'errors.c', 'mp4.c', 'nal.c',
  'packets.c', 'picture.c', 'references.c', 'remux.c', 'survey.c', 'timeline.c', 'tracks.c',
  'transport.c', 'video.c',
)
