cache = declare_dependency(
  dependencies: base,
  link_with: static_library(
    'symd-cache',
    'collect.c',
    'draft.c',
    'homes.c',
    'inventory.c',
    'listing.c',
    'notes.c',
    'store.c',
    'workspace.c',
    dependencies: base,
  ),
)
