/* How a profile is to be shown, and the weights and sums that follow from that. */
#ifndef SYMD_VIEW_VIEW_H
#define SYMD_VIEW_VIEW_H

#include "symd/base/text.h"
#include "symd/profile/profile.h"
#include "symd/profile/shares.h"

enum grouping {
    GROUP_FUNCTION,
    GROUP_LINE,
    GROUP_FILE,
    GROUP_CRATE,
    GROUP_MODULE,
    GROUP_THREAD,
    GROUP_COMM,
    GROUP_PROCESS,
    GROUP_TASK, /* also roots each stack at its task */
    GROUP_TYPE, /* likewise, at what it allocated; the profile must have full names */
    GROUPING_COUNT
};

static inline bool grouping_roots_stacks(enum grouping grouping)
{
    return grouping == GROUP_TASK || grouping == GROUP_TYPE;
}

enum renaming {
    RENAMING_NONE,
    RENAMING_READABLE,  /* from short names; see readable.h */
    RENAMING_INSTANCES, /* full names, with one spelling of generic arguments */
};

typedef VECTOR(const char *) name_list;

/* Its lists belong to whoever fills it in. A zeroed view shows a profile as it was loaded. */
struct view {
    /* What scene_make() does to the profile. */
    name_list focus;     /* patterns: keep only the samples with such a frame */
    name_list ignore;    /* and none with such a one */
    name_list crates;    /* those that count as own; if there are none, they are guessed */
    bool marks_own_code; /* as everything else here does too */
    bool keeps_only_own_code;
    bool places_line_zero; /* of own code, on the first line of its function */
    bool folds_plumbing;
    enum renaming renaming;

    /* What it finds out. Without a scene, both are NULL. */
    const char *workspace;        /* the folder of own code, with its last slash */
    const uint32_t *module_names; /* strings, by module: as much of a path as sets it apart */

    enum grouping grouping;
    bool is_grouped;  /* the report has that one table, not its usual three */
    bool is_compared; /* with another run, so thread ids and the names of programs mean nothing */
    bool compares_shares; /* even where the two runs count the same thing */
    bool is_unfolded;     /* the report's tables are of all code, not of own code */
    bool is_tree;         /* the report is a call tree */
    bool is_inverted;     /* trees start from where the time is spent */
    const struct picked_function *function; /* if set, the report is of its callers and callees */
    const char *closing;                    /* a line for each problem, to end a report; or NULL */
    struct source_texts *sources;           /* if set, a format that can hold source text does */
    bool has_full_paths;
    bool has_color;
    bool is_terminal;
    bool weigh_by_period;   /* rather than by the number of samples */
    bool keep_other_events; /* in formats that hold several */
    unsigned columns;       /* of the report; 0 for no limit */
    unsigned rows;          /* of each table of the report; for a tree, 0 goes by share */
    unsigned threads;       /* that may work on it; 0 is taken as 1 */
};

static inline uint64_t view_weight(const struct view *view, const struct profile_sample *sample)
{
    return view->weigh_by_period ? sample->period : sample->count;
}

/* A sum of samples. */
struct amount {
    uint64_t weight;
    uint64_t samples;
    double variance; /* of the weight, if samples fall independently */
};

/* From one amount to another. */
struct change {
    double weight;
    bool is_noise; /* sampling alone could explain it */
};

static inline struct amount view_amount(const struct view *view,
                                        const struct profile_sample *sample)
{
    uint64_t weight = view_weight(view, sample);
    return (struct amount){weight, sample->count,
                           (double)weight * (double)weight / (double)sample->count};
}

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->weight += more.weight;
    sum->samples += more.samples;
    sum->variance += more.variance;
}

/* What shares are of: the selected events, with the samples that a pattern left out. */
struct amount view_whole(const struct profile *profile, const struct view *view);

/* The most characters that a line may have. Below 40, tables would not be worth reading. */
static inline size_t view_width(const struct view *view)
{
    return view->columns ? max_u64(view->columns, 40) : SIZE_MAX;
}

/* What weights count, in the plural: "samples", "events", "nanoseconds", "bytes" or "objects". */
const char *view_unit(const struct profile *profile, const struct view *view);

/* Appends a weight with its unit: "1,234 samples", "1.20 s", "1.5 MiB". */
void view_value(struct text *text, const struct profile *profile, const struct view *view,
                uint64_t weight);

/* Whether tables give values beside shares, since a share of a heap or of waits says little. */
bool view_shows_values(const struct profile *profile, const struct view *view);

/* Appends a source path, short or full. */
void view_path(struct text *text, const struct view *view, const char *path);

/* Appends a frame's PATH:LINE, or nothing if it has no line. */
void view_place(struct text *text, const struct profile *profile, const struct view *view,
                const struct profile_frame *frame);

const char *view_module(const struct profile *profile, const struct view *view, uint32_t module);

/* "1,234 samples of cpu-clock: 1.23 s of processor time in 2.00 s of wall time". */
void describe_selection(struct text *text, const struct profile *profile, const struct view *view);

/* "Waits: 1.20 s blocked, 40.0 ms preempted", or how to see them, or nothing if there are none. */
void describe_waits(struct text *text, const struct profile *profile);

/* "Other events, for --event: faults (12 samples)", or nothing if there are none. */
void describe_other_events(struct text *text, const struct profile *profile);

/* "--focus keeps 12.5%; shares are of all samples", or nothing without a pattern. */
void describe_patterns(struct text *text, const struct profile *profile, const struct view *view);

#endif
