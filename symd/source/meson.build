source_needs = [base]

source = declare_dependency(
  dependencies: source_needs,
  link_with: static_library(
    'symd-source',
    'find.c',
    'origin.c',
    'text.c',
    dependencies: source_needs,
  ),
)
