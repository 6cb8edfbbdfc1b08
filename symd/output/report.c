/* The report for a terminal: the hottest functions, by self and by total, and the hottest lines. */
#include "symd/base/file.h"
#include "symd/base/typeset.h"
#include "symd/output/identical_code.h"
#include "symd/output/writer.h"
#include "symd/view/tally.h"

enum {
    WIDEST_MODULE = 20,
    WIDEST_PADDING = 100, /* without a limit, one long name should not push every row apart */
};

struct report {
    const struct profile *profile;
    const struct view *view;
    struct text *out;
    struct text cells[2];
};

/* Which rows a table has, and what it says of them. */
struct table {
    enum grouping grouping;
    const char *heading;
    int (*compare)(const void *left, const void *right);
    bool (*shows)(const struct profile_frame *frame, const struct tally_row *row);
    bool has_total;
};

static void report_free(struct report *report)
{
    text_free(&report->cells[0]);
    text_free(&report->cells[1]);
}

static int compare_self(const void *left, const void *right)
{
    const struct tally_row *a = left, *b = right;
    if (a->self.weight != b->self.weight)
        return compare_u64(b->self.weight, a->self.weight);
    if (a->total.weight != b->total.weight)
        return compare_u64(b->total.weight, a->total.weight);
    return compare_u64(a->frame, b->frame) ?: compare_u64(a->label, b->label);
}

static int compare_total(const void *left, const void *right)
{
    const struct tally_row *a = left, *b = right;
    return compare_u64(b->total.weight, a->total.weight) ?: compare_self(left, right);
}

static bool has_total(const struct profile_frame *frame, const struct tally_row *row)
{
    (void)frame;
    return row->total.weight > 0;
}

static bool has_self(const struct profile_frame *frame, const struct tally_row *row)
{
    (void)frame;
    return row->self.weight > 0;
}

static bool is_hot_line(const struct profile_frame *frame, const struct tally_row *row)
{
    return row->self.weight > 0 && frame->line;
}

/* Otherwise the runtime's start-up frames, each at 100%, would fill the table. */
static bool is_outside_std(const struct profile_frame *frame, const struct tally_row *row)
{
    return row->total.weight > 0 &&
           !(frame->flags & (FRAME_STANDARD | FRAME_KERNEL | FRAME_UNRESOLVED));
}

static const struct table by_self = {GROUP_FUNCTION, "Function, by self", compare_self, has_self,
                                     true};
static const struct table by_total = {GROUP_FUNCTION, "By total, outside std", compare_total,
                                      is_outside_std, true};
static const struct table by_line = {GROUP_LINE, "Source line", compare_self, is_hot_line, false};

/* Fills the two text cells of a row: a function has its module, and a line its function. */
static void fill_cells(struct report *report, enum grouping grouping, const struct tally *tally,
                       const struct tally_row *row)
{
    const struct profile *profile = report->profile;
    const struct profile_frame *frame = profile_frame(profile, row->frame);
    struct text *first = &report->cells[0], *second = &report->cells[1];
    first->length = second->length = 0;
    text_printable(first, tally_label(tally, row));
    if (grouping == GROUP_LINE && frame->file && frame->line) /* or else the label names it */
        text_printable(second, profile_string(profile, frame->name));
    if (grouping != GROUP_FUNCTION)
        return;
    if (row->is_inlined)
        text_string(first, " (inlined)");
    const char *module = profile_module_path(profile, frame->module);
    if (strcmp(module, tally_label(tally, row)) != 0)
        text_printable(second, path_base_name(module));
}

/* Writes the two cells and ends the line. */
static void put_cells(struct report *report, const size_t widths[2], size_t padding, size_t head)
{
    const struct text *first = &report->cells[0], *second = &report->cells[1];
    size_t used = text_fit(report->out, first->data, first->length, widths[0], head);
    if (second->length) {
        text_format(report->out, "%*s  ", (int)(padding - min_u64(padding, used)), "");
        text_fit(report->out, second->data, second->length, widths[1], widths[1] / 3);
    }
    text_char(report->out, '\n');
}

/* False if it has no rows. */
static bool put_table(struct report *report, const struct table *table, struct tally *tally)
{
    const struct view *view = report->view;
    struct text *out = report->out;
    bool is_lines = table->grouping == GROUP_LINE;
    const char *numbers = table->has_total ? "  Self   Total  " : "  Self  ";
    const char *second = is_lines ? "Function" : table->grouping == GROUP_FUNCTION ? "Module" : "";
    size_t widths[] = {strlen(table->heading), strlen(second)};

    vector_sort(&tally->rows, table->compare);
    const struct tally_row *end = tally->rows.items;
    unsigned count = 0;
    for (size_t index = 0; index < tally->rows.count && count < view->rows; index++, end++) {
        if (!table->shows(profile_frame(report->profile, end->frame), end))
            continue;
        count++;
        fill_cells(report, table->grouping, tally, end);
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            widths[i] =
                max_u64(widths[i], utf8_count(report->cells[i].data, report->cells[i].length));
    }
    if (!count)
        return false;

    size_t room = view_width(view) - strlen(numbers) - 2;
    if (widths[0] + widths[1] > room) {
        size_t fair = is_lines ? room / 2 : min_u64(WIDEST_MODULE, room / 4 + 1);
        widths[1] = min_u64(widths[1], max_u64(fair, room - min_u64(room, widths[0])));
        widths[0] = room - widths[1];
    }
    size_t padding = view->columns ? widths[0] : min_u64(widths[0], WIDEST_PADDING);
    if (*second)
        text_format(out, "\n%s%-*.*s  %s\n", numbers, (int)padding, (int)padding, table->heading,
                    second);
    else
        text_format(out, "\n%s%s\n", numbers, table->heading);
    for (const struct tally_row *row = tally->rows.items; row < end; row++) {
        if (!table->shows(profile_frame(report->profile, row->frame), row))
            continue;
        text_format(out, "%5.1f%%  ", percent_of(row->self.weight, tally->whole.weight));
        if (table->has_total)
            text_format(out, "%5.1f%%  ", percent_of(row->total.weight, tally->whole.weight));
        fill_cells(report, table->grouping, tally, row);
        /* The end of a path says most; a name needs both its ends. */
        put_cells(report, widths, padding,
                  is_lines || table->grouping == GROUP_FILE ? 0 : widths[0] / 3);
    }
    return true;
}

static void put_other_events(struct report *report)
{
    struct text *line = &report->cells[0];
    vector_each(event, &report->profile->events) {
        if (event->samples && !event->is_selected && !event->is_dummy) {
            text_string(line, line->length ? ", " : "Other events, for --event: ");
            text_printable(line, profile_string(report->profile, event->name));
        }
    }
    if (line->length) {
        size_t width = view_width(report->view);
        text_fit(report->out, line->data, line->length, width, width - 3);
        text_char(report->out, '\n');
    }
}

static bool put_chosen_table(struct report *report)
{
    enum grouping grouping = report->view->grouping;
    AUTO_TALLY struct tally tally = {0};
    if (!tally_count(&tally, report->profile, report->view, grouping))
        return false;
    struct table table = {grouping, grouping_heading(grouping), compare_self, has_total,
                          grouping != GROUP_THREAD};
    put_table(report, &table, &tally);
    return true;
}

static bool put_usual_tables(struct report *report)
{
    AUTO_TALLY struct tally functions = {0};
    AUTO_TALLY struct tally lines = {0};
    if (!tally_count(&functions, report->profile, report->view, GROUP_FUNCTION) ||
        !tally_count(&lines, report->profile, report->view, GROUP_LINE))
        return false;
    put_table(report, &by_self, &functions);
    put_table(report, &by_total, &functions);
    if (!put_table(report, &by_line, &lines))
        text_string(report->out, "\nNo source lines were found.\n");
    return true;
}

bool write_report(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(report_free)
    struct report report = {.profile = profile, .view = view, .out = &sink->text};
    describe_selection(report.out, profile, view);
    text_char(report.out, '\n');
    put_other_events(&report);
    return (view->is_grouped ? put_chosen_table(&report) : put_usual_tables(&report)) &&
           describe_identical_code(report.out, profile, view) && !report.cells[0].failed &&
           !report.cells[1].failed;
}
