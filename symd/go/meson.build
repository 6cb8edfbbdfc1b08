go = declare_dependency(
  dependencies: elf,
  link_with: static_library('symd-go', 'format.c', 'runtime.c', 'tables.c', dependencies: elf),
)
