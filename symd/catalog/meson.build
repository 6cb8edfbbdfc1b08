catalog_needs = [profile, view]

catalog = declare_dependency(
  dependencies: catalog_needs,
  link_with: static_library(
    'symd-catalog',
    'placing.c',
    'profile.c',
    'stacks.c',
    dependencies: catalog_needs,
  ),
)
