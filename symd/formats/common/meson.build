formats_needs = [resolve, archive]

formats = declare_dependency(
  dependencies: formats_needs,
  link_with: static_library(
    'symd-formats',
    'input_files.c',
    'sums.c',
    dependencies: formats_needs,
  ),
)
