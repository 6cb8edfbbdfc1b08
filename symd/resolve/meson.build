resolve_needs = [profile, unwind, slide, core, importer, dependency('libzstd')]

resolve = declare_dependency(
  dependencies: resolve_needs,
  link_with: static_library(
    'symd-resolve',
    'allocator_frames.c',
    'backlog.c',
    'call_site_evidence.c',
    'cause.c',
    'dumps.c',
    'evidence.c',
    'file_provider.c',
    'images.c',
    'kallsyms.c',
    'kernel_provider.c',
    'map_provider.c',
    'naming.c',
    'opening.c',
    'read_ahead.c',
    'repair.c',
    'resolver.c',
    'space.c',
    'symbol_list.c',
    'tables.c',
    'unwinder.c',
    dependencies: resolve_needs,
  ),
)
