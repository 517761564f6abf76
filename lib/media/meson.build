ffmpeg = []
have_media = true
foreach name : ['libavformat', 'libavcodec', 'libavutil', 'libswscale']
  part = dependency(name, required: get_option('media'))
  have_media = have_media and part.found()
  ffmpeg += part
endforeach

if have_media
  media = both_libraries('reach-media',
    'chunks.c', 'colour.c', 'container.c', 'decoder.c', 'encode.c', 'errors.c', 'mp4.c', 'nal.c',
    'packets.c', 'picture.c', 'references.c', 'survey.c', 'timeline.c', 'tracks.c', 'transport.c',
    'video.c',
    import('fs').exists('remux.c') ? ['remux.c'] : [],
    include_directories: private_includes,
    dependencies: [reach_dep, math, ffmpeg],
    gnu_symbol_visibility: 'hidden',
    soversion: soversion,
    install_rpath: '$ORIGIN',
    install: true,
  )
  reach_media_dep = declare_dependency(link_with: media, dependencies: reach_dep)
  meson.override_dependency('reach-media', reach_media_dep)
  pkgconfig.generate(media, description: 'Video files for libreach', requires: 'reach')
endif
