maps = declare_dependency(
  dependencies: base,
  link_with: static_library('symd-maps', 'maps.c', dependencies: base),
)
