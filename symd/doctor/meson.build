doctor = declare_dependency(
  dependencies: perf,
  link_with: static_library(
    'symd-doctor',
    'binary.c',
    'chains.c',
    'findings.c',
    'recording.c',
    dependencies: perf,
  ),
)
