symd = executable(
  'symd',
  'console.c',
  'cxxfilt.c',
  'demangle.c',
  'main.c',
  'name_filter.c',
  'name_stream.c',
  'name_style.c',
  'rustfilt.c',
  dependencies: [base, demangle],
  install: true,
)
