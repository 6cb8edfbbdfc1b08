/* The output formats. Each writer shows the selected events of a resolved profile. */
#ifndef OUTPUT_WRITER_H
#define OUTPUT_WRITER_H

#include "symd/base/sink.h"
#include "symd/view/view.h"

/* False if memory ran out. The caller flushes the sink and looks at its error. */
typedef bool profile_writer(const struct profile *profile, const struct view *view,
                            struct sink *sink);

profile_writer write_report;
profile_writer write_callers; /* the report, for a view with a function */
profile_writer write_tree;
profile_writer write_report_json;
profile_writer write_folded;
profile_writer write_pprof;
profile_writer write_flame_graph;

/* These need the profile's timeline. */
profile_writer write_script;
profile_writer write_timeline;
profile_writer write_timeline_json;
profile_writer write_firefox;

#endif
