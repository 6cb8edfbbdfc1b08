profile_needs = [source]

profile = declare_dependency(
  dependencies: profile_needs,
  link_with: static_library(
    'symd-profile',
    'events.c',
    'profile.c',
    dependencies: profile_needs,
  ),
)
