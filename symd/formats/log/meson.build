log_forms = declare_dependency(
  dependencies: base,
  link_with: static_library(
    'symd-log',
    'clues.c',
    'folded.c',
    'form.c',
    'forms.c',
    'glibc.c',
    'kernel.c',
    'lists.c',
    'markup.c',
    'numbered.c',
    'rust.c',
    'wrapping.c',
    dependencies: base,
  ),
)
