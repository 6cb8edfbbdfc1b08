pack_needs = [formats, headers_of['libarchive']]

pack = declare_dependency(
  dependencies: pack_needs,
  link_with: static_library(
    'symd-pack',
    'maker.c',
    'manifest.c',
    'provider.c',
    'reader.c',
    'skeleton.c',
    'tar.c',
    dependencies: pack_needs,
  ),
)
