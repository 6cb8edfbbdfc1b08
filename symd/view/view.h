/* How a profile is to be shown, and the weights and sums that follow from that. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "symd/base/text.h"
#include "symd/profile/profile.h"

enum grouping {
    GROUP_FUNCTION,
    GROUP_LINE,
    GROUP_FILE,
    GROUP_CRATE,
    GROUP_MODULE,
    GROUP_THREAD,
    GROUPING_COUNT
};

struct view {
    enum grouping grouping;
    bool is_grouped;  /* the report has that one table, not its usual three */
    bool is_compared; /* with another run, so thread ids and the names of programs mean nothing */
    bool compares_shares; /* even where the two runs count the same thing */
    bool has_full_paths;
    bool weigh_by_period;   /* rather than by the number of samples */
    bool keep_other_events; /* in formats that hold several */
    unsigned columns;       /* of the report; 0 for no limit */
    unsigned rows;          /* of each table of the report */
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

/* The most characters that a line may have. Below 40, tables would not be worth reading. */
static inline size_t view_width(const struct view *view)
{
    return view->columns ? max_u64(view->columns, 40) : SIZE_MAX;
}

/* Appends a source path, short or full. */
void view_path(struct text *text, const struct view *view, const char *path);

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* "1,234 samples of cpu-clock in 1.23 s", for a heading. */
void describe_selection(struct text *text, const struct profile *profile, const struct view *view);

#endif
