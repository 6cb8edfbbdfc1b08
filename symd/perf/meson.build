perf_needs = [profile, unwind, core, importer, dependency('libzstd')]

perf = declare_dependency(
  dependencies: perf_needs,
  link_with: static_library(
    'symd-perf',
    'coverage.c',
    'event.c',
    'evidence.c',
    'gap.c',
    'header.c',
    'inputs.c',
    'kernel.c',
    'order.c',
    'packed.c',
    'reader.c',
    'resolve.c',
    'sampler.c',
    'scratch.c',
    'session.c',
    'space.c',
    'stream.c',
    'symbol_list.c',
    'system.c',
    'target.c',
    dependencies: perf_needs,
  ),
)
