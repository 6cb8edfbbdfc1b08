unwind_needs = [elf, dependency('libdw')]

unwind = declare_dependency(
  dependencies: unwind_needs,
  link_with: static_library(
    'symd-unwind',
    'call.c',
    'frame_pointer.c',
    'instruction.c',
    'functions.c',
    'step.c',
    'stubs.c',
    'table.c',
    dependencies: unwind_needs,
  ),
)
