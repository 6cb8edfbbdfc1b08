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
    'notify.c',
    'parallel.c',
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
