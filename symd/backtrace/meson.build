backtrace_needs = [slide, log_forms, maps, protocol]

backtrace = declare_dependency(
  dependencies: backtrace_needs,
  link_with: static_library(
    'symd-backtrace',
    'by_id.c',
    'placer.c',
    'rewriter.c',
    'window.c',
    'writer.c',
    dependencies: backtrace_needs,
  ),
)
