/* The output formats. Each writer shows the selected events of a resolved profile. */
#ifndef PROFILE_WRITER_H
#define PROFILE_WRITER_H

#include "symd/profile/profile.h"

#include <base/text.h>

/* A buffer in front of a descriptor, which the caller owns. */
struct sink {
    struct text text;
    int descriptor;
    int error; /* the errno of the first failure, after which nothing more is written */
};

void sink_flush(struct sink *sink);

/* Flushes if enough has gathered. False once writing has failed. */
static inline bool sink_pump(struct sink *sink)
{
    if (sink->text.length >= 1 << 18)
        sink_flush(sink);
    return !sink->error;
}

struct view {
    bool weigh_by_period;   /* rather than by the number of samples */
    bool keep_other_events; /* in formats that hold several */
    unsigned columns;       /* of the report; 0 for no limit */
    unsigned rows;          /* of each table of the report */
};

static inline uint64_t view_weight(const struct view *view, const struct profile_sample *sample)
{
    return view->weigh_by_period ? sample->period : sample->count;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* False if memory ran out. The caller flushes the sink and looks at its error. */
typedef bool profile_writer(const struct profile *profile, const struct view *view,
                            struct sink *sink);

profile_writer write_report;
profile_writer write_folded;
profile_writer write_pprof;
profile_writer write_flame_graph;
profile_writer write_script; /* needs the profile's timeline */

/* "1,234 samples of cpu-clock in 1.23 s", for a heading. */
void describe_selection(struct text *text, const struct profile *profile, const struct view *view);

/* A number with commas between its thousands. */
void text_grouped(struct text *text, uint64_t value);

/* Replaces each `from` that was appended since the text was `start` bytes long. */
void text_replace_since(struct text *text, size_t start, char from, char to);

#endif
