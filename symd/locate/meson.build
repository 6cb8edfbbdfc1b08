locate_needs = [cache, elf, headers_of['libdebuginfod']]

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
