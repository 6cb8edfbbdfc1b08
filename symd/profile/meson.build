profile_needs = [source, demangle]

profile = declare_dependency(
  dependencies: profile_needs,
  link_with: static_library(
    'symd-profile',
    'events.c',
    'filter.c',
    'profile.c',
    'runtimes.c',
    'timeline.c',
    'waits.c',
    dependencies: profile_needs,
  ),
)
