/* The report for a terminal: the hottest functions, by self and by total, and the hottest lines. */
#include "symd/profile/writer.h"

#include <base/file.h>

enum {
    NARROWEST = 40,
    WIDEST_MODULE = 20,
    WIDEST_PADDING = 100, /* without a limit, one long name should not push every row apart */
};

struct row {
    uint32_t frame;       /* any one of those that the row sums */
    uint32_t last_sample; /* so that recursion counts once towards the total */
    uint64_t self;
    uint64_t total;
    bool is_inlined; /* wherever it was seen */
};

/* Frames, summed by a key. */
struct table {
    VECTOR(struct row) rows;
    struct interner keys;
    uint32_t *row_of_frame;
};

struct report {
    const struct profile *profile;
    const struct view *view;
    struct text *out;
    struct table functions;
    struct table lines;
    uint64_t weight;
    struct text cells[2];
};

static void table_free(struct table *table)
{
    vector_free(&table->rows);
    interner_free(&table->keys);
    free(table->row_of_frame);
}

static void report_free(struct report *report)
{
    table_free(&report->functions);
    table_free(&report->lines);
    text_free(&report->cells[0]);
    text_free(&report->cells[1]);
}

static bool table_group(struct table *table, const struct profile *profile, bool by_line)
{
    table->row_of_frame = calloc(profile->frames.count, sizeof *table->row_of_frame);
    if (!table->row_of_frame)
        return false;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        uint32_t module = profile->modules.items[frame->module].path;
        const uint32_t key[] = {by_line ? frame->file : frame->name,
                                by_line ? frame->line : module};
        uint32_t offset = intern(&table->keys, key, sizeof key);
        uint32_t row = offset / (uint32_t)sizeof key;
        if (offset == NO_ID ||
            (row == table->rows.count &&
             !vector_push(&table->rows, {.frame = id, .last_sample = NO_ID, .is_inlined = true})))
            return false;
        table->row_of_frame[id] = row;
        table->rows.items[row].is_inlined &= (frame->flags & FRAME_INLINED) != 0;
    }
    return true;
}

static struct row *table_row(const struct table *table, uint32_t frame)
{
    return &table->rows.items[table->row_of_frame[frame]];
}

static void add_sample(struct report *report, uint32_t index)
{
    const struct profile *profile = report->profile;
    const struct profile_sample *sample = &profile->samples.items[index];
    uint64_t weight = view_weight(report->view, sample);
    struct id_list stack = profile_stack(profile, sample->stack);
    uint32_t leaf = profile_chain(profile, stack.ids[0]).ids[0];
    report->weight += weight;
    table_row(&report->functions, leaf)->self += weight;
    if (profile_frame(profile, leaf)->line)
        table_row(&report->lines, leaf)->self += weight;
    for (uint32_t i = 0; i < stack.count; i++) {
        struct id_list chain = profile_chain(profile, stack.ids[i]);
        for (uint32_t j = 0; j < chain.count; j++) {
            struct row *row = table_row(&report->functions, chain.ids[j]);
            row->total += row->last_sample == index ? 0 : weight;
            row->last_sample = index;
        }
    }
}

static int compare_self(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->self != b->self)
        return compare_u64(b->self, a->self);
    return a->total != b->total ? compare_u64(b->total, a->total) : compare_u64(a->frame, b->frame);
}

static int compare_total(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->total != b->total ? compare_u64(b->total, a->total) : compare_self(left, right);
}

enum table_kind {
    BY_SELF,
    BY_TOTAL,
    BY_LINE
};

static bool is_shown(const struct report *report, enum table_kind kind, const struct row *row)
{
    if (kind != BY_TOTAL)
        return row->self > 0;
    /* Otherwise the runtime's start-up frames, each at 100%, would fill this table. */
    const uint32_t hidden = FRAME_STANDARD | FRAME_KERNEL | FRAME_UNRESOLVED;
    return row->total > 0 && !(profile_frame(report->profile, row->frame)->flags & hidden);
}

/* Fills the two text cells of a row: a function and its module, or a line and its function. */
static void fill_cells(struct report *report, enum table_kind kind, const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct profile_frame *frame = profile_frame(profile, row->frame);
    struct text *first = &report->cells[0], *second = &report->cells[1];
    first->length = second->length = 0;
    text_printable(kind == BY_LINE ? second : first, profile_string(profile, frame->name));
    if (kind == BY_LINE) {
        text_printable(first, profile_string(profile, frame->file));
        text_format(first, ":%u", frame->line);
        return;
    }
    if (row->is_inlined)
        text_string(first, " (inlined)");
    const char *module = profile_string(profile, profile->modules.items[frame->module].path);
    text_printable(second, path_base_name(module));
}

/* Writes a cell in at most `width` columns, of which `head` go to its start if it is too long. */
static size_t put_cell(struct text *out, const struct text *cell, size_t width, size_t head)
{
    size_t length = utf8_count(cell->data, cell->length);
    if (length <= width) {
        text_append(out, cell->data, cell->length);
        return length;
    }
    size_t tail = utf8_skip(cell->data, cell->length, length - (width - head - 3));
    text_append(out, cell->data, utf8_skip(cell->data, cell->length, head));
    text_string(out, "...");
    text_append(out, cell->data + tail, cell->length - tail);
    return width;
}

static void put_table(struct report *report, enum table_kind kind, const struct table *table)
{
    static const struct {
        const char *numbers, *first, *second;
    } headings[] = {
        [BY_SELF] = {"  Self   Total  ", "Function, by self", "Module"},
        [BY_TOTAL] = {"  Self   Total  ", "By total, outside std", "Module"},
        [BY_LINE] = {"  Self  ", "Source line", "Function"},
    };
    const struct view *view = report->view;
    struct text *out = report->out;
    size_t widths[] = {strlen(headings[kind].first), strlen(headings[kind].second)};
    const struct row *end = table->rows.items;
    unsigned count = 0;
    for (; end < table->rows.items + table->rows.count && count < view->rows; end++) {
        if (!is_shown(report, kind, end))
            continue;
        count++;
        fill_cells(report, kind, end);
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            widths[i] =
                max_u64(widths[i], utf8_count(report->cells[i].data, report->cells[i].length));
    }
    if (!count)
        return;

    size_t padding = min_u64(widths[0], WIDEST_PADDING);
    size_t room = max_u64(view->columns, NARROWEST) - strlen(headings[kind].numbers) - 2;
    if (view->columns && widths[0] + widths[1] > room) {
        size_t fair = kind == BY_LINE ? room / 2 : min_u64(WIDEST_MODULE, room / 4 + 1);
        widths[1] = min_u64(widths[1], max_u64(fair, room - min_u64(room, widths[0])));
        widths[0] = room - widths[1];
    }
    if (view->columns)
        padding = widths[0];

    text_format(out, "\n%s%-*.*s  %s\n", headings[kind].numbers, (int)padding, (int)padding,
                headings[kind].first, headings[kind].second);
    for (const struct row *row = table->rows.items; row < end; row++) {
        if (!is_shown(report, kind, row))
            continue;
        fill_cells(report, kind, row);
        text_format(out, "%5.1f%%  ", percent_of(row->self, report->weight));
        if (kind != BY_LINE)
            text_format(out, "%5.1f%%  ", percent_of(row->total, report->weight));
        /* The end of a path says most; a name needs both its ends. */
        size_t used =
            put_cell(out, &report->cells[0], widths[0], kind == BY_LINE ? 0 : widths[0] / 3);
        text_format(out, "%*s  ", (int)(padding - min_u64(padding, used)), "");
        put_cell(out, &report->cells[1], widths[1], widths[1] / 3);
        text_char(out, '\n');
    }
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
        size_t width = report->view->columns ? max_u64(report->view->columns, NARROWEST) : SIZE_MAX;
        put_cell(report->out, line, width, width - 3);
        text_char(report->out, '\n');
    }
}

bool write_report(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(report_free)
    struct report report = {.profile = profile, .view = view, .out = &sink->text};
    if (!table_group(&report.functions, profile, false) ||
        !table_group(&report.lines, profile, true))
        return false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile_is_selected(profile, &profile->samples.items[i]))
            add_sample(&report, i);

    describe_selection(report.out, profile, view);
    text_char(report.out, '\n');
    put_other_events(&report);
    vector_sort(&report.functions.rows, compare_self);
    put_table(&report, BY_SELF, &report.functions);
    vector_sort(&report.functions.rows, compare_total);
    put_table(&report, BY_TOTAL, &report.functions);
    vector_sort(&report.lines.rows, compare_self);
    put_table(&report, BY_LINE, &report.lines);
    if (report.lines.rows.count && !report.lines.rows.items[0].self)
        text_string(report.out, "\nNo source lines were found.\n");
    return !report.cells[0].failed && !report.cells[1].failed;
}
