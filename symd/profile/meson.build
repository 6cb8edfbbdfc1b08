profile_needs = [source]

profile = declare_dependency(
  dependencies: profile_needs,
  link_with: static_library(
    'symd-profile',
    'events.c',
    'filter.c',
    'profile.c',
    'timeline.c',
    dependencies: profile_needs,
  ),
)
