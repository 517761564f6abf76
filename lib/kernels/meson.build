variants = {'c': []}
if host_machine.cpu_family() == 'x86_64'
  variants += {
    'avx2': ['-DSIMD_AVX2', '-mavx2', '-mfma'],
    'avx512': ['-DSIMD_AVX512', '-mavx512f', '-mfma'],
  }
elif host_machine.cpu_family() == 'aarch64'
  variants += {'neon': ['-DSIMD_NEON']}
endif

kernel_sources = files(
  'colour.c', 'gemm.c', 'move.c', 'rows.c', 'tvl1.c', 'variant.c', 'window.c', 'winograd.c',
)
# Otherwise GCC interleaves the steps of an unrolled product, and spills its sums.
ordered = cc.get_supported_arguments('-fno-tree-ter')
sanitized = get_option('b_sanitize') == 'none' ? [] : ['-DREACH_SANITIZED']
kernel_libraries = []
foreach name, flags : variants
  kernel_libraries += static_library('kernels-' + name, kernel_sources,
    c_args: flags + ordered + sanitized,
    include_directories: private_includes,
    gnu_symbol_visibility: 'hidden',
    override_options: optimised,
  )
endforeach
kernel_selection = files('select.c', '../base/cpu.c')
