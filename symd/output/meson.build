output_needs = [view, catalog, archive]

# The script's bytes as a C initializer.
flame_graph_script = custom_target(
  input: 'flame_graph.js',
  output: 'flame_graph.js.inc',
  command: ['sh', '-c', 'od -An -v -td1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  capture: true,
)

output = declare_dependency(
  dependencies: output_needs,
  link_with: static_library(
    'symd-output',
    'annotate.c',
    'assembly.c',
    'assembly_json.c',
    'callers.c',
    'diff_flame_graph.c',
    'diff_json.c',
    'diff_text.c',
    'firefox/encoder.c',
    'firefox/tables.c',
    'firefox/writer.c',
    'flame_frames.c',
    'flame_graph.c',
    'folded.c',
    'formats.c',
    'identical_code.c',
    'pprof.c',
    'pprof_encoder.c',
    'report.c',
    'report_json.c',
    'script.c',
    'table.c',
    'timeline.c',
    'tree.c',
    flame_graph_script,
    dependencies: output_needs,
  ),
)
