core_file_needs = [formats]

core_file = declare_dependency(
  dependencies: core_file_needs,
  link_with: static_library(
    'symd-core-file',
    'core_file.c',
    'headers.c',
    'mapped_code.c',
    dependencies: core_file_needs,
  ),
)
