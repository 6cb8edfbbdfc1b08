index = declare_dependency(
  dependencies: decoder,
  link_with: static_library(
    'symd-index',
    'flatten.c',
    'fetch.c',
    'packer.c',
    'stretch.c',
    'reader.c',
    'writer.c',
    dependencies: decoder,
  ),
)
