pack_needs = [base, unwind, dependency('libzstd')]

pack = declare_dependency(
  dependencies: pack_needs,
  link_with: static_library(
    'symd-pack',
    'manifest.c',
    'skeleton.c',
    'tar.c',
    dependencies: pack_needs,
  ),
)
