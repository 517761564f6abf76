subdir('tables')

# The parts of the command that the server has too, and how both find libreach-media.
shell_dep = declare_dependency(
  link_with: static_library('shell', table_sources,
    'clock.c', 'files.c', 'media.c', 'options.c', 'report.c', 'terminal.c', 'text.c',
    'measures/json.c', 'video/motion.c',
    c_args: '-DMEDIA_LIBRARY="libreach-media.so.@0@"'.format(soversion),
    dependencies: [reach_dep, jansson, table_dependencies],
  ),
  # Sanitizers call dlopen on the program's behalf, and then only the older kind of rpath applies.
  link_args: get_option('b_sanitize') == 'none' ? [] : ['-Wl,--disable-new-dtags'],
  dependencies: [
    reach_dep, jansson, math, dependency('threads'),
    table_dependencies, cc.find_library('dl', required: false),
  ],
)
library_home = get_option('prefix') / get_option('libdir')

command_sources = files('html.c', 'main.c', 'manual.c', 'workers.c')
foreach folder : ['outputs', 'measures', 'video', 'models', 'studies', 'movement', 'rigs', 'home']
  subdir(folder)
endforeach

reach_command = executable('reach', command_sources, home_sources, simulator_sources,
  c_args: have_server ? server_places : [],
  dependencies: [shell_dep, study_dependencies],
  install_rpath: library_home,
  install: true,
)

install_data('completion.bash',
  rename: 'reach',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
if meson.can_run_host_binaries()
  custom_target(output: 'reach.1',
    command: [reach_command, '--manual'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
