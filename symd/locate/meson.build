locate_needs = [cache, elf]

locate = declare_dependency(
  dependencies: locate_needs,
  link_with: static_library(
    'symd-locate',
    'locate.c',
    'places.c',
    'search.c',
    dependencies: locate_needs,
  ),
)
