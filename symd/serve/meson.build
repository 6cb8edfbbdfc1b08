serve_needs = [core, importer, protocol, headers_of['libmicrohttpd']]

serve = declare_dependency(
  dependencies: serve_needs,
  link_with: static_library(
    'symd-serve',
    'conversation.c',
    'debuginfod.c',
    'faults.c',
    'handler.c',
    'http.c',
    'http_routes.c',
    'modules.c',
    'mozilla.c',
    'request.c',
    'server.c',
    'service.c',
    dependencies: serve_needs,
  ),
)

# Units for a user's own systemd, since whoever may connect can read what the server can.
unit_folder = get_option('datadir') / 'systemd/user'
install_data('symd.socket', install_dir: unit_folder)
configure_file(
  input: 'symd.service.in',
  output: 'symd.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: unit_folder,
)
