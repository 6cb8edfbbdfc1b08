unwind_needs = [elf, dependency('libdw')]

unwind = declare_dependency(
  dependencies: unwind_needs,
  link_with: static_library(
    'symd-unwind',
    'frame_pointer.c',
    'functions.c',
    'table.c',
    dependencies: unwind_needs,
  ),
)
