cache = declare_dependency(
  dependencies: base,
  link_with: static_library(
    'symd-cache',
    'draft.c',
    'homes.c',
    'inventory.c',
    'store.c',
    'workspace.c',
    dependencies: base,
  ),
)
