doctor = declare_dependency(
  dependencies: session,
  link_with: static_library(
    'symd-doctor',
    'binary.c',
    'chains.c',
    'findings.c',
    'recording.c',
    dependencies: session,
  ),
)
