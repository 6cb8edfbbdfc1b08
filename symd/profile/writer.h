/* The output formats. Each writer shows the selected events of a resolved profile. */
#ifndef PROFILE_WRITER_H
#define PROFILE_WRITER_H

#include "symd/profile/sink.h"
#include "symd/profile/view.h"

/* False if memory ran out. The caller flushes the sink and looks at its error. */
typedef bool profile_writer(const struct profile *profile, const struct view *view,
                            struct sink *sink);

profile_writer write_report;
profile_writer write_folded;
profile_writer write_pprof;
profile_writer write_flame_graph;
profile_writer write_script; /* needs the profile's timeline */

#endif
