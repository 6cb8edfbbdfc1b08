disassembly_needs = [core, headers_of['capstone']]

disassembly = declare_dependency(
  dependencies: core,
  link_with: static_library(
    'symd-disassembly',
    'code.c',
    'instruction.c',
    dependencies: disassembly_needs,
  ),
)
