perf_needs = [formats]

perf = declare_dependency(
  dependencies: perf_needs,
  link_with: static_library(
    'symd-perf',
    'abridger.c',
    'chunks.c',
    'event.c',
    'generated.c',
    'header.c',
    'mappings.c',
    'order.c',
    'patterns.c',
    'reader.c',
    'registers.c',
    'repeats.c',
    'sampler.c',
    'stream.c',
    'tasks.c',
    'waits.c',
    dependencies: perf_needs,
  ),
)
