subdir('itanium')

demangle_sources = itanium_sources + files(
  'demangle.c',
  'output.c',
  'rust/escape.c',
  'rust/legacy.c',
  'rust/legacy_short.c',
  'rust/punycode.c',
  'rust/v0.c',
  'rust/v0_const.c',
  'rust/v0_path.c',
  'rust/v0_type.c',
  'suffix.c',
)

# The shared library exports symd_demangle alone; the static one's other names start with symd_
# or itanium_.
demangle_library = both_libraries(
  'symd-demangle',
  demangle_sources,
  include_directories: includes,
  dependencies: dependency('threads'),
  gnu_symbol_visibility: 'hidden',
  soversion: 0,
  install: true,
)
install_headers('../include/symd/demangle.h', subdir: 'symd')
import('pkgconfig').generate(demangle_library, description: 'Demangles Rust and C++ names')

demangle = declare_dependency(
  include_directories: includes,
  link_with: demangle_library.get_static_lib(),
)
