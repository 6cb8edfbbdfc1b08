/* The formats of a comparison. */
#ifndef OUTPUT_DIFF_WRITER_H
#define OUTPUT_DIFF_WRITER_H

#include "symd/base/sink.h"
#include "symd/view/diff.h"

/* False if memory ran out. The caller flushes the sink and looks at its error. */
typedef bool diff_writer(const struct diff *diff, struct sink *sink);

diff_writer write_diff_table;
diff_writer write_diff_markdown;
diff_writer write_diff_json;
diff_writer write_diff_flame_graph;

/* "cpu-clock: 1.20 s before, 1.50 s after, +25.0%", for a heading. */
void describe_diff(struct text *text, const struct diff *diff);

/* What the sides lack, which a reader must know first; nothing if all is well. */
void describe_legibility(struct text *text, const struct diff *diff);

#endif
