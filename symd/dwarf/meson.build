# Of libdw, this layer takes only the constants in dwarf.h.
dwarf_needs = [elf, dependency('libdw').partial_dependency(compile_args: true, includes: true)]
meson.get_compiler('c').has_header('uthash.h', required: true)

dwarf = declare_dependency(
  dependencies: dwarf_needs,
  link_with: static_library(
    'symd-dwarf',
    'abbreviation.c',
    'batch.c',
    'catalog.c',
    'claims.c',
    'decode.c',
    'form.c',
    'line_header.c',
    'line_parts.c',
    'line_skipper.c',
    'lines.c',
    'origin.c',
    'outline.c',
    'ranges.c',
    'reader.c',
    'scopes.c',
    'sections.c',
    'sketch_scopes.c',
    'sketch_lines.c',
    'split.c',
    'unit.c',
    'variables.c',
    'walk.c',
    dependencies: dwarf_needs,
  ),
)
