pprof_needs = [formats]

pprof = declare_dependency(
  dependencies: pprof_needs,
  link_with: static_library(
    'symd-pprof',
    'additions.c',
    'columns.c',
    'fill.c',
    'reader.c',
    'tables.c',
    dependencies: pprof_needs,
  ),
)
