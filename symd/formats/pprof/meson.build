pprof_needs = [core, archive]

pprof = declare_dependency(
  dependencies: pprof_needs,
  link_with: static_library(
    'symd-pprof',
    'additions.c',
    'fill.c',
    'tables.c',
    dependencies: pprof_needs,
  ),
)
