session_needs = [pack, core_file, heap, perf, pprof, view, catalog, maps]

session = declare_dependency(
  dependencies: session_needs,
  link_with: static_library(
    'symd-session',
    'coverage.c',
    'crash.c',
    'crash_provider.c',
    'inputs.c',
    'open_profile.c',
    'open_space.c',
    'perf_walk.c',
    'readers.c',
    'session.c',
    'unused_inputs.c',
    'walker.c',
    dependencies: session_needs,
  ),
)
