# What an installation has besides programs and libraries.
doc_folder = get_option('datadir') / 'doc/symd'
install_subdir('../../docs', install_dir: doc_folder, strip_directory: true)

# These come from the program's own help texts, so it must run here. Nobody installs a sanitized one.
if not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  custom_target(
    'manuals',
    input: ['generate.py', 'completion.py', 'help.py', 'man.py'],
    output: ['man1', 'symd', '_symd'],
    command: [
      import('python').find_installation(),
      '-B',
      '@INPUT0@',
      symd,
      get_option('prefix') / doc_folder,
      '@OUTPUT@',
    ],
    install: true,
    install_dir: [
      get_option('mandir'),
      get_option('datadir') / 'bash-completion/completions',
      get_option('datadir') / 'zsh/site-functions',
    ],
  )
endif
