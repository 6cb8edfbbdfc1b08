decoder = declare_dependency(
  dependencies: [dwarf, go],
  link_with: static_library(
    'symd-decoder',
    'decoder.c',
    'symbol_view.c',
    'trouble.c',
    dependencies: [dwarf, go],
  ),
)
