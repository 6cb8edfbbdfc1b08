threads = dependency('threads')

# The libraries that are loaded on first use (library.h), by their names for pkg-config. Each gives
# headers_of[NAME] to build with, and a macro in sonames.h: LIBRARY_ARCHIVE for libarchive.
late_libraries = [
  'capstone',
  'jansson',
  'libarchive',
  'libcurl',
  'libdeflate',
  'libdw',
  'libisal',
  'liblzma',
  'libmicrohttpd',
  'libzstd',
]

headers_of = {}
sonames = configuration_data()
foreach package : late_libraries
  found = dependency(package)
  headers_of += {package: found.partial_dependency(compile_args: true, includes: true)}
  stem = package.startswith('lib') ? package.substring(3) : package
  soname = run_command('sh', files('soname.sh'), stem, found.get_variable('libdir'),
                       meson.get_compiler('c').cmd_array(), check: true).stdout().strip()
  sonames.set_quoted('LIBRARY_' + stem.to_upper(), soname)
endforeach
configure_file(output: 'sonames.h', configuration: sonames)

base = declare_dependency(
  include_directories: includes,
  dependencies: threads,
  link_with: static_library(
    'base',
    'arena.c',
    'assistant.c',
    'build_id.c',
    'crc32c.c',
    'error.c',
    'file.c',
    'hash.c',
    'intervals.c',
    'json.c',
    'library.c',
    'memory.c',
    'notify.c',
    'parallel.c',
    'protobuf.c',
    'scratch.c',
    'sink.c',
    'sort.c',
    'spool.c',
    'text.c',
    'typeset.c',
    'vector.c',
    include_directories: includes,
    dependencies: threads,
  ),
)
