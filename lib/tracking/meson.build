sources += files(
  'camera.c', 'rays.c', 'result.c',
  'keypoints/people.c', 'keypoints/triangulate.c',
  'sleeves/chain.c', 'sleeves/colour.c', 'sleeves/feed.c', 'sleeves/flash.c', 'sleeves/labels.c',
  'sleeves/outline.c', 'sleeves/pose.c', 'sleeves/regions.c', 'sleeves/track.c',
)
