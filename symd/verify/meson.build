verify_needs = [core, dependency('libdw')]

verify = declare_dependency(
  dependencies: verify_needs,
  link_with: static_library('symd-verify', 'reference.c', 'verify.c', dependencies: verify_needs),
)
