locate_needs = [cache, web, elf]

locate = declare_dependency(
  dependencies: locate_needs,
  link_with: static_library(
    'symd-locate',
    'fetch.c',
    'keep.c',
    'locate.c',
    'places.c',
    'search.c',
    'upstream.c',
    'watch.c',
    dependencies: locate_needs,
  ),
)
