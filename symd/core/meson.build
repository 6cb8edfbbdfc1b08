# The library's core, behind include/symd/symd.h.
core_needs = [index, locate, cache, demangle]

core = declare_dependency(
  dependencies: core_needs,
  link_with: static_library(
    'symd-core',
    'answer.c',
    'contents.c',
    'find_by_name.c',
    'freshness.c',
    'indexed_answers.c',
    'indexing.c',
    'likeness.c',
    'lookup.c',
    'module.c',
    'names.c',
    'options.c',
    'provenance.c',
    'rehearsal.c',
    'results.c',
    'scout.c',
    'spelling.c',
    'survey.c',
    'symbol_names.c',
    'symbolizer.c',
    'version.c',
    'where.c',
    dependencies: core_needs,
  ),
)
