symd = executable(
  'symd',
  'console.c',
  'main.c',
  dependencies: [base, demangle],
  install: true,
)
