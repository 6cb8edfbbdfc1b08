elf_needs = [
  base,
  dependency('libelf'),
  dependency('libdeflate'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
  headers_of['libisal'],
]

elf = declare_dependency(
  dependencies: elf_needs,
  link_with: static_library(
    'symd-elf',
    'deflate_blocks.c',
    'deflate_piece.c',
    'file.c',
    'got.c',
    'inflate.c',
    'layout.c',
    'links.c',
    'mini_debug_info.c',
    'open.c',
    'plt.c',
    'relocate.c',
    'relocation_rules.c',
    'section.c',
    'segments.c',
    'symbols.c',
    'tables.c',
    dependencies: elf_needs,
  ),
)
