# Behind include/symd/cache.h, and the upkeep that needs to read the stored files.
import_needs = [core, archive]

importer = declare_dependency(
  dependencies: import_needs,
  link_with: static_library(
    'symd-import',
    'add.c',
    'build.c',
    'check.c',
    'complete.c',
    'find.c',
    'gather.c',
    'haul.c',
    'import.c',
    'kallsyms.c',
    'names.c',
    'receipt.c',
    'source.c',
    'unstored.c',
    dependencies: import_needs,
  ),
)
