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
  'exec.c',
  'main.c',
  'serve.c',
  'cache/add.c',
  'cache/cache.c',
  'cache/find.c',
  'cache/list.c',
  'cache/select.c',
  'cache/upkeep.c',
  'common/allocation.c',
  'common/console.c',
  'common/line_reader.c',
  'common/name_style.c',
  'common/output_file.c',
  'common/quantity.c',
  'common/response_files.c',
  'common/search_options.c',
  'common/suggestion.c',
  'demangle/cxxfilt.c',
  'demangle/demangle.c',
  'demangle/name_filter.c',
  'demangle/name_stream.c',
  'demangle/rustfilt.c',
  'lookup/addr2line.c',
  'lookup/address_list.c',
  'lookup/address_syntax.c',
  'lookup/gnu_format.c',
  'lookup/llvm_format.c',
  'lookup/llvm_options.c',
  'lookup/llvm_request.c',
  'lookup/llvm_symbolizer.c',
  'lookup/lookup.c',
  'lookup/printer.c',
  'lookup/result_format.c',
  'lookup/verify.c',
  'profile/annotate.c',
  'profile/diff.c',
  'profile/doctor.c',
  'profile/pack.c',
  'profile/perf.c',
  'profile/perf_to_profile.c',
  'profile/profile_load.c',
  'profile/profile_options.c',
  'profile/profile_output.c',
  'profile/sample_filter.c',
  dependencies: [base, demangle, core, importer, verify, perf, doctor, serve],
  c_args: [
    '-DSYMD_DROP_INS_FROM_BINDIR="@0@"'.format(drop_ins_from_bindir),
    get_option('b_sanitize') == 'none' ? [] : '-DSYMD_SANITIZED',
  ],
  install: true,
)
