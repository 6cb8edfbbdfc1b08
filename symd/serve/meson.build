serve_needs = [backtrace, pprof, publish, headers_of['libmicrohttpd']]

serve = declare_dependency(
  dependencies: serve_needs,
  link_with: static_library(
    'symd-serve',
    'access_log.c',
    'callers.c',
    'conversation.c',
    'debuginfod.c',
    'exchange.c',
    'faults.c',
    'frame_lists.c',
    'gate.c',
    'handler.c',
    'http.c',
    'indexer.c',
    'janitor.c',
    'memo.c',
    'metrics.c',
    'missing.c',
    'modules.c',
    'mozilla.c',
    'request.c',
    'rewriting.c',
    'routes.c',
    'server.c',
    'service.c',
    'stacks.c',
    'tally.c',
    'tokens.c',
    'uploads.c',
    dependencies: serve_needs,
  ),
)

configure_file(
  input: 'symd-server.service.in',
  output: 'symd-server.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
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
