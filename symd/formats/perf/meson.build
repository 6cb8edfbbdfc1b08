perf_needs = [formats]

perf = declare_dependency(
  dependencies: perf_needs,
  link_with: static_library(
    'symd-perf',
    'event.c',
    'generated.c',
    'header.c',
    'mappings.c',
    'order.c',
    'reader.c',
    'registers.c',
    'sampler.c',
    'stream.c',
    'tasks.c',
    'waits.c',
    dependencies: perf_needs,
  ),
)
