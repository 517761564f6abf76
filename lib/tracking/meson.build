sources += files(
  'camera.c', 'chain.c', 'colour.c', 'feed.c', 'flash.c', 'labels.c', 'outline.c', 'people.c',
  'pose.c', 'rays.c', 'regions.c', 'result.c', 'track.c', 'triangulate.c',
)
