# Links to symd under the names of the tools that it replaces, in a folder that is on nobody's PATH.
foreach name : ['addr2line', 'c++filt', 'llvm-addr2line', 'llvm-symbolizer', 'perf_to_profile']
  run_command('ln', '-sf', '../symd', meson.current_build_dir() / name, check: true)
  install_symlink(name, install_dir: drop_ins, pointing_to: bindir_from_drop_ins / 'symd')
endforeach
