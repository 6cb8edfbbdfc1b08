project(
  'symd',
  'c',
  version: '.'.join(
    run_command('sed', '-nE', 's/^#define SYMD_VERSION_[A-Z]+ ([0-9]+)$/\\1/p',
                'include/symd/version.h', check: true).stdout().split(),
  ),
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'buildtype=debugoptimized', 'warning_level=2'],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSYMD_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-fno-omit-frame-pointer',
  language: 'c',
)

# GCC would clear a small struct with `rep stos`, which takes longer to start than to finish.
add_project_arguments(
  meson.get_compiler('c').get_supported_arguments('-mstringop-strategy=libcall'),
  language: 'c',
)

# Not every toolchain adds one by itself.
add_project_link_arguments('-Wl,--build-id', language: 'c')

# Public headers are <symd/...>; all others are named by their path.
includes = include_directories('include', '.')

# One static library per layer, lowest first. A layer sees only those that it names.
subdir('demangle')
subdir('symd/base')
subdir('cache')
subdir('symd/web')
subdir('symd/elf')
subdir('symd/dwarf')
subdir('symd/go')
subdir('symd/locate')
subdir('symd/decoder')
subdir('symd/index')
subdir('symd/core')
subdir('symd/archive')
subdir('symd/formats/maps')
subdir('symd/import')
subdir('symd/verify')
subdir('symd/unwind')
subdir('symd/slide')
subdir('symd/disassembly')
subdir('symd/source')
subdir('symd/profile')
subdir('symd/view')
subdir('symd/catalog')
subdir('symd/output')
subdir('symd/resolve')
subdir('symd/formats/common')
subdir('symd/formats/core')
subdir('symd/formats/heap')
subdir('symd/formats/perf')
subdir('symd/formats/pprof')
subdir('symd/pack')
subdir('symd/session')
subdir('symd/doctor')
subdir('symd/library')
subdir('symd/protocol')
subdir('symd/formats/log')
subdir('symd/backtrace')
subdir('symd/publish')
subdir('symd/serve')
subdir('symd/cli')
subdir('symd/install')
subdir('tests')
