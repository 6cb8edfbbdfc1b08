session_needs = [pack, heap, perf, pprof, view]

session = declare_dependency(
  dependencies: session_needs,
  link_with: static_library(
    'symd-session',
    'coverage.c',
    'inputs.c',
    'perf_walk.c',
    'readers.c',
    'session.c',
    'walker.c',
    dependencies: session_needs,
  ),
)
