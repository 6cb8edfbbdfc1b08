# Only libarchive's headers: the library is loaded on first use.
archive_needs = [
  base,
  dependency('zlib'),
  dependency('libarchive').partial_dependency(compile_args: true, includes: true),
]

archive = declare_dependency(
  dependencies: archive_needs,
  link_with: static_library(
    'symd-archive',
    'gzip.c',
    'member.c',
    'packing.c',
    'unpack.c',
    dependencies: archive_needs,
  ),
)
