executable('floor', 'bench/floor.c', dependencies: [base, dependency('libdeflate')])

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# unit/test_NAME.c, and the layers that it tests.
unit_tests = {
  'cursor': [base],
  'demangle': [base, demangle],
  'encodings': [base],
  'itanium': [base, demangle],
  'import': [importer],
  'inflate': [elf],
  'line_skipper': [dwarf],
  'packer': [index],
  'perf': [perf],
  'tables': [base],
  'text': [base],
}

foreach name, layers : unit_tests
  test(
    name,
    executable('test_' + name, 'unit' / 'test_' + name + '.c', dependencies: [cmocka, layers]),
  )
endforeach

shared_module('scarce_memory', 'support/scarce_memory.c', override_options: ['b_sanitize=none'])

subdir('fuzz')
