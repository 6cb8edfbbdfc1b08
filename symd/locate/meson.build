# Only libdebuginfod's header: the library is loaded on first use.
locate_needs = [
  cache,
  elf,
  dependency('libdebuginfod').partial_dependency(compile_args: true, includes: true),
]

locate = declare_dependency(
  dependencies: locate_needs,
  link_with: static_library(
    'symd-locate',
    'fetch.c',
    'keep.c',
    'locate.c',
    'places.c',
    'search.c',
    dependencies: locate_needs,
  ),
)
