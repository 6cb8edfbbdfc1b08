# Every build compiles the targets, so that they stay in order; clang's sanitized ones link them.
is_clang = meson.get_compiler('c').get_id() == 'clang'
can_fuzz = is_clang and get_option('b_sanitize') == 'address,undefined'

confined = declare_dependency(
  link_with: static_library('fuzz', 'confine.c', 'modules.c', dependencies: base),
  link_args: '-Wl,--wrap=open64',
)

fuzz_targets = {
  'rust_v0': {'source': 'demangle.c', 'needs': demangle, 'prefix': '_R'},
  'rust_legacy': {'source': 'demangle.c', 'needs': demangle, 'prefix': '_ZN'},
  'itanium': {'source': 'demangle.c', 'needs': demangle, 'prefix': '_Z'},
  'inflate': {'needs': elf},
  'dwarf': {'needs': [confined, core], 'wraps': ['elf_file_stored_bytes']},
  'index': {'needs': [confined, importer], 'wraps': ['crc32c', 'file_map', 'file_unmap']},
  'jitdump': {'needs': [confined, session]},
  'perf_data': {'needs': [confined, output, session]},
  'log': {'needs': [confined, backtrace]},
  'heap_dump': {'source': 'summed.c', 'needs': [confined, output, session]},
  'pprof': {'source': 'summed.c', 'needs': [confined, output, session]},
  'core_file': {'needs': [confined, session]},
  'request': {'needs': [confined, serve]},
}

foreach name, target : fuzz_targets
  link_args = ['-fsanitize=fuzzer']
  foreach function : target.get('wraps', [])
    link_args += '-Wl,--wrap=' + function
  endforeach
  build_target(
    name,
    target.get('source', name + '.c'),
    target_type: can_fuzz ? 'executable' : 'static_library',
    c_args: '-DPREFIX="@0@"'.format(target.get('prefix', '')),
    link_args: link_args,
    dependencies: target['needs'],
  )
endforeach
