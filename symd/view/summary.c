#include "symd/view/summary.h"

#include "symd/base/parallel.h"
#include "symd/view/frames.h"

static const double smallest_own_percent = 20;

void summary_free(struct summary *summary)
{
    for (size_t i = 0; i < COUNT_OF(summary->tallies); i++)
        tally_free(&summary->tallies[i]);
    for (size_t i = 0; i < COUNT_OF(summary->tables); i++)
        vector_free(&summary->tables[i].rows);
}

typedef int row_order(const struct tally_row *a, const struct tally_row *b);

static int compare_self(const struct tally_row *a, const struct tally_row *b)
{
    return compare_u64(b->self.weight, a->self.weight)
               ?: compare_u64(b->total.weight, a->total.weight);
}

static int compare_own(const struct tally_row *a, const struct tally_row *b)
{
    return compare_u64(b->own.weight, a->own.weight) ?: compare_self(a, b);
}

static int compare_total(const struct tally_row *a, const struct tally_row *b)
{
    return compare_u64(b->total.weight, a->total.weight) ?: compare_own(a, b);
}

struct sorter {
    const struct profile *profile;
    const struct tally *tally;
    row_order *compare;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorter *sorter = context;
    const struct tally_row *a = left, *b = right;
    return sorter->compare(a, b)
               ?: strverscmp(tally_label(sorter->tally, a), tally_label(sorter->tally, b))
               ?: frame_compare(sorter->profile, a->frame, b->frame);
}

/* Which rows a table has, and in what order. */
struct choice {
    row_order *compare;
    uint32_t required, excluded; /* flags of the frame */
    bool needs_self, needs_own, needs_line;
};

static bool is_chosen(const struct choice *choice, const struct profile_frame *frame,
                      const struct tally_row *row)
{
    uint64_t weight = choice->needs_self  ? row->self.weight
                      : choice->needs_own ? row->own.weight
                                          : row->total.weight;
    return weight && (frame->flags & (choice->required | choice->excluded)) == choice->required &&
           (frame->line || !choice->needs_line);
}

static bool add_table(struct summary *summary, const struct profile *profile,
                      const struct view *view, struct summary_table table, struct choice choice)
{
    struct summary_table *added = &summary->tables[summary->count++];
    *added = table;
    vector_each(row, &table.tally->rows)
        if (is_chosen(&choice, profile_frame(profile, row->frame), row) &&
            !vector_push(&added->rows, *row))
            return false;
    vector_sort_with(&added->rows, compare_rows,
                     &((struct sorter){profile, table.tally, choice.compare}));
    added->rows.count = min_u64(added->rows.count, view->rows);
    return true;
}

struct usual_tallies {
    struct tally *functions, *lines;
    const struct profile *profile;
    const struct view *view;
    bool succeeded[2];
};

static void count_usual(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct usual_tallies *job = context;
    job->succeeded[index] =
        index == 0 ? tally_count(job->functions, job->profile, job->view, GROUP_FUNCTION)
                   : tally_count_innermost(job->lines, job->profile, job->view, GROUP_LINE);
}

static bool add_usual_tables(struct summary *summary, const struct profile *profile,
                             const struct view *view)
{
    struct tally *functions = &summary->tallies[0], *lines = &summary->tallies[1];
    struct usual_tallies job = {functions, lines, profile, .view = view};
    parallel_for(view->threads, COUNT_OF(job.succeeded), count_usual, &job);
    if (!job.succeeded[0] || !job.succeeded[1])
        return false;
    uint64_t own = 0;
    vector_each(row, &functions->rows)
        own += row->own.weight;
    bool is_own =
        !view->is_unfolded && percent_of(own, functions->whole.weight) >= smallest_own_percent;

    struct summary_table by_self = {"functions", "Function, by self", .has_total = true,
                                    .tally = functions};
    struct summary_table by_total = {"by_total", "By total, outside libraries",
                                     .is_of_own_code = is_own, .has_total = true,
                                     .tally = functions};
    struct summary_table by_line = {"lines", "Source line", GROUP_LINE, is_own, .tally = lines};
    /* Otherwise the runtime's start-up frames, each at 100%, would fill the table. */
    struct choice callers = {compare_total, .excluded = FRAME_LIBRARY | FRAME_KERNEL |
                                                        FRAME_UNRESOLVED | FRAME_MADE_UP};
    struct choice hot_lines = {compare_self, .needs_self = true, .needs_line = true};
    if (is_own) {
        by_total.heading = "Your code, by total";
        by_line.heading = "Your lines";
        callers = (struct choice){compare_total, .required = FRAME_OWN};
        hot_lines =
            (struct choice){compare_own, .needs_own = true, .needs_line = !lines->has_lines};
    } else if (view->is_unfolded) {
        by_total.heading = "Function, by total";
        callers.excluded = 0;
    }
    return add_table(summary, profile, view, by_self,
                     (struct choice){compare_self, .needs_self = true}) &&
           add_table(summary, profile, view, by_total, callers) &&
           add_table(summary, profile, view, by_line, hot_lines);
}

bool summary_make(struct summary *summary, const struct profile *profile, const struct view *view)
{
    if (!view->is_grouped)
        return add_usual_tables(summary, profile, view);
    enum grouping grouping = view->grouping;
    struct summary_table table = {"rows", grouping_heading(grouping), grouping,
                                  .has_total = grouping_is_of_frames(grouping),
                                  .tally = &summary->tallies[0]};
    return tally_count(&summary->tallies[0], profile, view, grouping) &&
           add_table(summary, profile, view, table, (struct choice){.compare = compare_self});
}
