threads = dependency('threads')

base = declare_dependency(
  include_directories: includes,
  dependencies: threads,
  link_with: static_library(
    'base',
    'error.c',
    'file.c',
    'parallel.c',
    'text.c',
    'vector.c',
    include_directories: includes,
    dependencies: threads,
  ),
)
