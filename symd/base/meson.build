threads = dependency('threads')

base = declare_dependency(
  include_directories: includes,
  dependencies: threads,
  link_with: static_library(
    'base',
    'arena.c',
    'build_id.c',
    'crc32c.c',
    'error.c',
    'file.c',
    'hash.c',
    'intervals.c',
    'library.c',
    'parallel.c',
    'sort.c',
    'text.c',
    'vector.c',
    include_directories: includes,
    dependencies: threads,
  ),
)
