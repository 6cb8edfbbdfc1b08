cache = declare_dependency(
  dependencies: base,
  link_with: static_library(
    'symd-cache',
    'homes.c',
    'store.c',
    dependencies: base,
  ),
)
