# Only the headers of jansson, which is loaded on first use.
protocol_needs = [core, dependency('jansson').partial_dependency(compile_args: true, includes: true)]

protocol = declare_dependency(
  dependencies: protocol_needs,
  link_with: static_library(
    'symd-protocol',
    'client.c',
    'document.c',
    'json_text.c',
    'result_json.c',
    'sockets.c',
    dependencies: protocol_needs,
  ),
)
