sources += files(
  'camera.c', 'lag.c', 'pairing.c', 'rays.c', 'recording.c', 'reprojection.c', 'result.c',
  'rig.c', 'synchronise.c',
  'keypoints/folders.c', 'keypoints/people.c', 'keypoints/proportions.c', 'keypoints/sides.c',
  'keypoints/subject.c', 'keypoints/triangulate.c',
  'sleeves/chain.c', 'sleeves/colour.c', 'sleeves/feed.c', 'sleeves/flash.c', 'sleeves/labels.c',
  'sleeves/outline.c', 'sleeves/pass.c', 'sleeves/pose.c', 'sleeves/regions.c', 'sleeves/track.c',
)
