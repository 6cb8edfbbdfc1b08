archive_needs = [base, dependency('zlib'), headers_of['libarchive']]

archive = declare_dependency(
  dependencies: archive_needs,
  link_with: static_library(
    'symd-archive',
    'coding.c',
    'gzip.c',
    'gzip_writer.c',
    'member.c',
    'packing.c',
    'unpack.c',
    dependencies: archive_needs,
  ),
)
