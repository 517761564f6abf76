if get_option('tests').disabled()
  subdir_done()
endif

test('kernels',
  executable('check-kernels',
    'kernels/main.c', 'kernels/moves.c', 'kernels/products.c', 'kernels/rows.c', 'kernels/tvl1.c',
    'trial.c', kernel_selection,
    include_directories: private_includes,
    link_with: kernel_libraries,
    dependencies: math,
  ),
  timeout: 600,
)
if get_option('kernels_only')
  subdir_done()
endif

check = dependency('check', required: get_option('tests'))
if check.found()
  unit = executable('check-unit',
    'unit/callbacks.c', 'unit/clip.c', 'unit/context.c', 'unit/conv.c', 'unit/flow.c',
    'unit/formats.c', 'unit/graph.c', 'unit/jobs.c', 'unit/layers.c', 'unit/main.c', 'unit/model.c',
    'unit/motion.c', 'unit/naive.c', 'unit/process.c', 'unit/rig.c', 'unit/support.c', 'trial.c',
    dependencies: [reach_internal_dep, check],
  )
  foreach name : [
    'context', 'conv', 'layers', 'graph', 'formats', 'flow', 'clip', 'model', 'motion', 'callbacks',
    'sharing', 'process',
  ]
    test(name, unit, env: {'CK_RUN_CASE': name}, suite: 'unit', timeout: 900)
  endforeach

  localedef = find_program('localedef', required: false)
  if localedef.found() and import('fs').exists('/usr/share/i18n/locales/de_DE')
    german = custom_target(output: 'de_DE.UTF-8',
      command: [localedef, '-i', 'de_DE', '-f', 'UTF-8', './@OUTPUT@'],
    )
    test('locale', unit,
      env: {'CK_RUN_CASE': 'locale', 'LOCPATH': meson.current_build_dir()},
      depends: german,
      suite: 'unit',
    )
  endif
endif

foreach reader : ['pickle', 'safetensors', 'npz', 'toml', 'trc', 'c3d']
  executable('fuzz-' + reader, reader in ['toml', 'trc', 'c3d'] ? 'fuzz/texts.c' : 'fuzz/readers.c',
    c_args: '-DREADER="@0@"'.format(reader),
    link_args: '-fsanitize=fuzzer',
    dependencies: reach_internal_dep,
    build_by_default: get_option('fuzz'),
  )
endforeach

test('landmarks',
  executable('check-landmarks', 'movement/landmarks.c', dependencies: reach_internal_dep),
  suite: 'movement',
)

bert = executable('bert', 'trained/bert.c', dependencies: reach_dep)

# The Python suites drive the command. One that lacks what it needs reports itself as skipped.
python = find_program('python3')
have_video = have_media and find_program('ffmpeg', required: false).found()
have_reference = have_video and get_option('reference_python') != ''
reference = have_reference ? find_program(get_option('reference_python')) : python
here = meson.current_source_dir()
environment = {
  'REACH': reach_command.full_path(),
  'REACH_BERT': bert.full_path(),
  'REACH_DATA': meson.project_source_root() / get_option('data'),
  'REACH_SANITIZED': get_option('b_sanitize') == 'none' ? '' : 'yes',
  'PYTHONPATH': ':'.join([
    here, here / 'reference', here / 'movement', here / '../tools/reference', here / '../tools/train',
  ]),
  'PYTHONDONTWRITEBYTECODE': '1',
  # Up to Clang 16, LeakSanitizer can misread the thread-local storage of a loaded library.
  'ASAN_OPTIONS': 'intercept_tls_get_addr=0',
}
suites = {
  'command': have_video,
  'reference': have_reference,
  'data': have_reference and get_option('data') != '',
  'movement': have_reference,
  'trained': have_reference and get_option('trained'),
}
# These put many clips through code that quicker tests cover too, and take minutes under sanitizers.
accuracy_tests = ['bundled', 'motion', 'network', 'phones', 'public', 'training']
# Each test_NAME.py is a test, so that none can be left out by mistake.
list_tests = 'import glob, sys; print(*sorted(glob.glob(sys.argv[1] + "/test_*.py")), sep="\\n")'
foreach suite, possible : suites
  found = run_command(python, '-c', list_tests, here / suite, check: true)
  foreach path : found.stdout().strip().split('\n')
    name = import('fs').stem(path).substring(5)
    test(name, suite == 'command' ? python : reference,
      args: possible ? ['-m', 'unittest', 'test_' + name] : ['-c', 'raise SystemExit(77)'],
      workdir: here / suite,
      env: environment,
      depends: have_media ? [reach_command, bert, media] : reach_command,
      suite: [suite] + (name in accuracy_tests ? ['accuracy'] : []),
      is_parallel: name != 'system', # which crowds the machine on purpose
      timeout: 900,
    )
  endforeach
endforeach

subdir('home')
