protocol_needs = [core, headers_of['jansson']]

protocol = declare_dependency(
  dependencies: protocol_needs,
  link_with: static_library(
    'symd-protocol',
    'client.c',
    'document.c',
    'errors.c',
    'json_text.c',
    'remote.c',
    'result_json.c',
    'sockets.c',
    dependencies: protocol_needs,
  ),
)
