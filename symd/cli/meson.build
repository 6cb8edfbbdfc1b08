drop_ins = get_option('libexecdir') / 'symd'
prefix = get_option('prefix')
relative = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']
drop_ins_from_bindir = run_command(
  relative, prefix / get_option('bindir'), prefix / drop_ins, check: true).stdout().strip()
bindir_from_drop_ins = run_command(
  relative, prefix / drop_ins, prefix / get_option('bindir'), check: true).stdout().strip()
subdir('drop-ins')

symd = executable(
  'symd',
  'addr2line.c',
  'address_list.c',
  'address_syntax.c',
  'allocation.c',
  'annotate.c',
  'cache.c',
  'cache_add.c',
  'cache_query.c',
  'cache_upkeep.c',
  'console.c',
  'cxxfilt.c',
  'demangle.c',
  'diff.c',
  'doctor.c',
  'exec.c',
  'gnu_format.c',
  'line_reader.c',
  'llvm_format.c',
  'llvm_options.c',
  'llvm_request.c',
  'llvm_symbolizer.c',
  'lookup.c',
  'main.c',
  'name_filter.c',
  'name_stream.c',
  'name_style.c',
  'output_file.c',
  'pack.c',
  'perf.c',
  'perf_to_profile.c',
  'printer.c',
  'profile_load.c',
  'profile_options.c',
  'profile_output.c',
  'quantity.c',
  'response_files.c',
  'result_format.c',
  'rustfilt.c',
  'sample_filter.c',
  'search_options.c',
  'serve.c',
  'suggestion.c',
  'verify.c',
  dependencies: [base, demangle, core, importer, verify, perf, doctor, serve],
  c_args: [
    '-DSYMD_DROP_INS_FROM_BINDIR="@0@"'.format(drop_ins_from_bindir),
    get_option('b_sanitize') == 'none' ? [] : '-DSYMD_SANITIZED',
  ],
  install: true,
)
