view_needs = [disassembly, profile, demangle]

view = declare_dependency(
  dependencies: view_needs,
  link_with: static_library(
    'symd-view',
    'align_names.c',
    'align_paths.c',
    'copies.c',
    'crates.c',
    'diff.c',
    'frames.c',
    'own_code.c',
    'pick.c',
    'tally.c',
    'tree.c',
    'view.c',
    dependencies: view_needs,
  ),
)
