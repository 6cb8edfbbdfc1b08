profile_needs = [base, demangle, dependency('zlib')]

# The script's bytes as a C initializer.
flame_graph_script = custom_target(
  input: 'flame_graph.js',
  output: 'flame_graph.js.inc',
  command: ['sh', '-c', 'od -An -v -td1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  capture: true,
)

profile = declare_dependency(
  dependencies: profile_needs,
  link_with: static_library(
    'symd-profile',
    'align_names.c',
    'align_paths.c',
    'annotate.c',
    'crates.c',
    'diff.c',
    'diff_flame_graph.c',
    'diff_text.c',
    'events.c',
    'flame_graph.c',
    flame_graph_script,
    'folded.c',
    'folds.c',
    'frames.c',
    'origin.c',
    'own_code.c',
    'pick.c',
    'pprof.c',
    'profile.c',
    'report.c',
    'script.c',
    'sink.c',
    'source.c',
    'tally.c',
    'tree.c',
    'typeset.c',
    'view.c',
    dependencies: profile_needs,
  ),
)
