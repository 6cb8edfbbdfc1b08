/* The report for a terminal: the hottest functions, the user's own, and the hottest lines. */
#include "symd/base/typeset.h"
#include "symd/output/identical_code.h"
#include "symd/output/table.h"
#include "symd/output/writer.h"
#include "symd/profile/waits.h"
#include "symd/view/summary.h"
#include "symd/view/wait_sites.h"

static const char own_legend[] =
    "Own is Self plus the libraries called from there. --no-fold shows all code.\n";

static const struct table_column second_columns[GROUPING_COUNT] = {
    [GROUP_FUNCTION] = {"Module", CELL_MODULE}, [GROUP_LINE] = {"Function", CELL_NAME},
    [GROUP_COMM] = {"Threads", CELL_TEXT},      [GROUP_PROCESS] = {"Command", CELL_TEXT},
    [GROUP_TASK] = {"Defined at", CELL_PATH},
};

static enum cell_kind kind_of_label(enum grouping grouping)
{
    if (grouping == GROUP_LINE || grouping == GROUP_FILE)
        return CELL_PATH;
    if (grouping == GROUP_TYPE)
        return CELL_TEXT;
    return grouping == GROUP_FUNCTION || grouping == GROUP_TASK ? CELL_NAME : CELL_MODULE;
}

/* What the second column says of a row. */
static void describe_row(struct text *text, const struct table *table, enum grouping grouping,
                         const struct tally_row *row)
{
    const struct profile *profile = table->profile;
    struct profile_frame frame = *profile_frame(profile, row->frame);
    if (grouping == GROUP_FUNCTION && frame.module != PROFILE_UNKNOWN) {
        text_string(text, view_module(profile, table->view, frame.module));
    } else if (grouping == GROUP_LINE && frame.file && frame.line) { /* or the label names it */
        name_drop_arguments(text, profile_string(profile, frame.name));
    } else if (grouping == GROUP_COMM) {
        text_grouped(text, row->detail);
    } else if (grouping == GROUP_PROCESS) {
        text_string(text, profile_string(profile, row->detail));
    } else if (grouping == GROUP_TASK) {
        frame.line = frame.line ? frame.declaration_line : 0;
        view_place(text, profile, table->view, &frame);
    }
}

static bool put_table(struct text *out, const struct profile *profile, const struct view *view,
                      const struct summary_table *source)
{
    enum grouping grouping = source->grouping;
    const char *first = source->is_of_own_code ? "Own" : "Self";
    AUTO_TABLE struct table table = {
        .profile = profile,
        .view = view,
        .shares = {grouping_is_of_frames(grouping) ? first : "Total",
                   source->has_total ? "Total" : NULL},
        .columns = {{source->heading, kind_of_label(grouping)}, second_columns[grouping]},
    };
    AUTO_TEXT struct text second = {0};
    vector_each(row, &source->rows) {
        second.length = 0;
        describe_row(&second, &table, grouping, row);
        bool is_code =
            grouping == GROUP_FUNCTION || grouping == GROUP_LINE || grouping == GROUP_TASK;
        table_add(
            &table,
            (struct table_row){
                .weights = {source->is_of_own_code ? row->own.weight : row->self.weight,
                            row->total.weight},
                .cells = {tally_label(source->tally, row), text_terminated(&second)},
                .remarks = {grouping == GROUP_FUNCTION && row->is_inlined ? " (inlined)" : NULL,
                            row->has_other_names ? " and others" : NULL},
                .flags = is_code ? profile_frame(profile, row->frame)->flags : 0,
            });
    }
    return !second.failed && table_write(&table, out);
}

static bool put_wait_sites(struct text *out, const struct profile *profile, const struct view *view)
{
    AUTO_VECTOR wait_site_list sites = {0};
    if (!wait_sites_find(&sites, profile, view))
        return false;
    AUTO_TABLE struct table table = {
        .profile = profile,
        .view = view,
        .shares = {"Total"},
        .columns = {{"Wait", CELL_TEXT}, {"At", CELL_PATH}, {"In", CELL_NAME}},
    };
    AUTO_TEXT struct text place = {0};
    vector_each(site, &sites) {
        const struct profile_frame *leader = profile_frame(profile, site->frames.leader);
        /* A function of libc says more than its line, or than the kernel's entry that it calls. */
        bool is_standard = leader->flags & FRAME_STANDARD;
        uint32_t callee = is_standard ? NO_ID : site->frames.callee;
        place.length = 0;
        if (!is_standard)
            view_place(&place, profile, view, leader);
        const char *cells[] = {
            place.length ? text_terminated(&place) : profile_string(profile, leader->name),
            callee == NO_ID ? NULL : profile_string(profile, profile_frame(profile, callee)->name)};
        table_add(&table, (struct table_row){
                              {site->amount.weight},
                              .cells = {activity_phrase(site->activity), cells[0], cells[1]}});
    }
    return !place.failed && table_write(&table, out);
}

bool write_report(const struct profile *profile, const struct view *view, struct sink *sink)
{
    if (view->function)
        return write_callers(profile, view, sink);
    struct text *out = &sink->text;
    CLEANUP(summary_free) struct summary summary = {0};
    if (!summary_make(&summary, profile, view))
        return false;
    put_report_heading(out, profile, view);
    if (!view->is_grouped && !put_wait_sites(out, profile, view))
        return false;
    /* Of waits alone, the table by self would only list their kinds. */
    bool skips_self = !view->is_grouped && profile_selected_waits(profile) == WAITS_ALONE;
    for (size_t i = skips_self; i < summary.count; i++)
        if (!put_table(out, profile, view, &summary.tables[i]))
            return false;
    const struct summary_table *last = &summary.tables[summary.count - 1];
    if (!view->is_grouped && !last->rows.count)
        text_string(out, "\nNo source lines were found.\n");
    else if (last->is_of_own_code && view_width(view) >= strlen(own_legend))
        text_string(out, own_legend);
    if (view->grouping != GROUP_TYPE && !describe_identical_code(out, profile, view))
        return false;
    put_report_closing(out, view);
    return true;
}
