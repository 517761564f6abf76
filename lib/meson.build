sources = []
subdir('base')
subdir('ops')
subdir('graph')
subdir('formats')
subdir('formats/motion')
subdir('formats/rig')
subdir('models')
subdir('kinematics')
subdir('vision')
subdir('assess')
subdir('tracking')
subdir('exercises')

jansson = dependency('jansson', version: '>=2.13')
dependencies = [
  math,
  jansson,
  dependency('threads'),
  dependency('libpng'),
  dependency('libzip'),
  cc.find_library('pthreadpool', has_headers: 'pthreadpool.h'),
]

libraries = both_libraries('reach', sources, kernel_selection,
  include_directories: private_includes,
  dependencies: dependencies,
  link_whole: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
  override_options: optimised,
  soversion: soversion,
  install: true,
)
reach_dep = declare_dependency(link_with: libraries, include_directories: public_includes)
meson.override_dependency('reach', reach_dep)

# The tests reach inside, so they link the static library.
reach_internal_dep = declare_dependency(
  link_with: libraries.get_static_lib(),
  include_directories: private_includes,
  dependencies: dependencies,
)

pkgconfig = import('pkgconfig')
pkgconfig.generate(libraries, description: 'Assesses arm function after stroke from video')
install_subdir('../include/reach', install_dir: get_option('includedir'))

# It is built here, beside libreach, where the command's rpath finds it in the build tree.
subdir('media')
ffmpeg = []
have_media = true
foreach name : ['libavformat', 'libavcodec', 'libavutil', 'libswscale']
  part = dependency(name, required: get_option('media'))
  have_media = have_media and part.found()
  ffmpeg += part
endforeach

if have_media
  media = both_libraries('reach-media', media_sources,
    include_directories: private_includes,
    dependencies: [reach_dep, math, ffmpeg],
    gnu_symbol_visibility: 'hidden',
    override_options: optimised,
    soversion: soversion,
    install_rpath: '$ORIGIN',
    install: true,
  )
  reach_media_dep = declare_dependency(link_with: media, dependencies: reach_dep)
  meson.override_dependency('reach-media', reach_media_dep)
  pkgconfig.generate(media, description: 'Video files for libreach', requires: 'reach')
endif
