project('reach', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
soversion = '1'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DREACH_VERSION="@0@"'.format(meson.project_version()),
  '-fno-math-errno',
  '-ffp-contract=off', # only the kernels fuse multiply-adds, and they say where
  cc.get_supported_arguments(
    '-Wshadow=local', '-Wvla', '-Wundef', '-Wmissing-prototypes', '-Wstrict-prototypes',
    '-Wno-missing-field-initializers', '-Wno-missing-braces', '-Wno-format-truncation',
  ),
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# A subproject inherits its host's build type, by default one that makes the kernels 27 times slower.
optimised = meson.is_subproject() ? ['optimization=3'] : []

public_includes = include_directories('include')
private_includes = include_directories('include', 'lib')
math = cc.find_library('m', required: false)

subdir('lib/kernels')
if not get_option('kernels_only')
  subdir('lib')
  subdir('tools/simulator')
  subdir('tools/reach')
  subdir('tools/server')
  subdir('bench')
  install_data('weights/simulated.safetensors', 'tools/batch.sbatch')
endif
subdir('tests')
