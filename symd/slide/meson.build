slide_needs = [core, importer]

slide = declare_dependency(
  dependencies: slide_needs,
  link_with: static_library(
    'symd-slide',
    'answers.c',
    'builds.c',
    'code.c',
    'fit.c',
    'landmarks.c',
    'search.c',
    dependencies: slide_needs,
  ),
)
