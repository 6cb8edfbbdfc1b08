# libsymd: the layers behind include/symd/, with every other name hidden.
layers = []
foreach layer : [
  base,
  demangle,
  cache,
  web,
  elf,
  dwarf,
  locate,
  decoder,
  index,
  core,
  archive,
  importer,
  source,
  profile,
  view,
  unwind,
  slide,
  resolve,
  formats,
  heap,
  maps,
  perf,
  pprof,
  pack,
  catalog,
  session,
]
  layers += layer.as_link_whole()
endforeach

exports = meson.current_source_dir() / 'symd.map'
libsymd = shared_library(
  'symd',
  dependencies: layers,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  install: true,
)

# An archive has no version script, so the layers become one object whose inner names are local.
custom_target(
  input: ['archive.sh', 'symd.map', static_library('symd-layers', dependencies: layers)],
  output: 'libsymd.a',
  command: ['sh', '@INPUT@', '@OUTPUT@', meson.get_compiler('c').cmd_array()],
  install: true,
  install_dir: get_option('libdir'),
)

install_headers(
  '../../include/symd/cache.h',
  '../../include/symd/error.h',
  '../../include/symd/module.h',
  '../../include/symd/perf.h',
  '../../include/symd/profile.h',
  '../../include/symd/space.h',
  '../../include/symd/stacks.h',
  '../../include/symd/symd.h',
  '../../include/symd/version.h',
  subdir: 'symd',
)

import('pkgconfig').generate(
  name: 'symd',
  description: 'Turns addresses and perf recordings into inlined calls and source lines',
  libraries: ['-L${libdir}', '-lsymd'],
  libraries_private: ['-pthread', '-ldl'],
  requires_private: ['libdw', 'libelf', 'libdeflate', 'liblzma', 'libzstd', 'zlib'],
)

# Built here too, so that the compiler and the linters keep it in order.
executable(
  'perf_to_csv',
  '../../examples/perf_to_csv.c',
  include_directories: includes,
  link_with: libsymd,
)
