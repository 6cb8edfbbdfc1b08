publish_needs = [importer, pack, protocol, source]

publish = declare_dependency(
  dependencies: publish_needs,
  link_with: static_library(
    'symd-publish',
    'deposit.c',
    'digest.c',
    'intake.c',
    'parcel.c',
    'publisher.c',
    'sources.c',
    dependencies: publish_needs,
  ),
)
