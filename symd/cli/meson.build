symd = executable(
  'symd',
  'console.c',
  'main.c',
  'name_style.c',
  dependencies: [base, demangle],
  install: true,
)
