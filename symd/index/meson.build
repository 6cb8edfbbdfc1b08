index = declare_dependency(
  dependencies: decoder,
  link_with: static_library(
    'symd-index',
    'chains.c',
    'flatten.c',
    'packer.c',
    'reader.c',
    'records.c',
    'stretch.c',
    'writer.c',
    dependencies: decoder,
  ),
)
