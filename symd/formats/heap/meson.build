heap_needs = [formats, maps]

heap = declare_dependency(
  dependencies: heap_needs,
  link_with: static_library(
    'symd-heap',
    'dump.c',
    'reader.c',
    dependencies: heap_needs,
  ),
)
