#include "symd/output/table.h"

#include "symd/base/typeset.h"
#include "symd/view/frames.h"

enum {
    GAP = 2,
    SHARE_WIDTH = 6,
    NARROWEST = 8, /* below this, a cell says nothing */
    WIDEST_MODULE = 20,
    WIDEST_PADDING = 100, /* without a limit, one long name should not push every row apart */
};

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

struct layout {
    size_t widths[TABLE_COLUMNS];
    size_t value_width; /* 0 if there are no values */
    size_t margin;      /* where the first column starts */
    size_t room;        /* from there to the end of the line */
    uint64_t whole;
};

void table_free(struct table *table)
{
    vector_free(&table->rows);
    text_free(&table->cells);
}

void table_add(struct table *table, struct table_row row)
{
    for (size_t i = 0; i < TABLE_COLUMNS; i++) {
        text_printable(&table->cells, row.cells[i] ?: "");
        text_char(&table->cells, '\0');
    }
    table->cells.failed |= !vector_push(&table->rows, row);
}

static size_t length_of(const char *string)
{
    return string ? utf8_count(string, strlen(string)) : 0;
}

static void start_color(const struct view *view, struct text *out, const char *color)
{
    text_string(out, view->has_color ? color : "");
}

static void end_color(const struct view *view, struct text *out, const char *color)
{
    start_color(view, out, *color ? PLAIN : "");
}

static void put_spaces(struct text *out, size_t count)
{
    text_format(out, "%*s", (int)count, "");
}

/* Finds each row's cells, and how wide the columns would like to be. */
static void measure(struct table *table, struct layout *layout)
{
    const char *cell = table->cells.data;
    bool shows_values = view_shows_values(table->profile, table->view);
    AUTO_TEXT struct text value = {0};
    vector_each(row, &table->rows) {
        for (size_t i = 0; i < TABLE_COLUMNS; i++, cell += strlen(cell) + 1) {
            row->cells[i] = cell;
            size_t width = length_of(cell) + length_of(row->remarks[i]) + (i ? 0 : row->indent);
            if (*cell || !i)
                layout->widths[i] = max_u64(layout->widths[i],
                                            max_u64(width, length_of(table->columns[i].heading)));
        }
        value.length = 0;
        if (shows_values)
            view_value(&value, table->profile, table->view, row->weights[0]);
        layout->value_width = max_u64(layout->value_width, value.length);
    }
}

/* The widest columns give way, until all fit. */
static void share_room(const struct table *table, struct layout *layout)
{
    size_t *widths = layout->widths, sum = 0, room = layout->room;
    for (size_t i = 0; i < TABLE_COLUMNS; i++) {
        widths[i] = min_u64(widths[i], table->view->columns ? room : WIDEST_PADDING);
        sum += widths[i] + (i && widths[i] ? GAP : 0);
    }
    for (size_t i = 1; i < TABLE_COLUMNS && sum > room; i++) {
        size_t fair = min_u64(WIDEST_MODULE, room / 4 + 1);
        if (table->columns[i].kind == CELL_MODULE && widths[i] > fair) {
            size_t cut = min_u64(widths[i] - fair, sum - room);
            widths[i] -= cut;
            sum -= cut;
        }
    }
    for (; sum > room; sum--) {
        size_t *widest = widths;
        for (size_t *width = widths; width < widths + TABLE_COLUMNS; width++)
            widest = *width >= *widest ? width : widest;
        --*widest;
    }
}

/* Returns how many characters it took, which for a name may be more than `width`. */
static size_t put_cell(struct text *out, enum cell_kind kind, const char *cell, size_t width)
{
    if (kind == CELL_NAME)
        return name_fit(out, cell, width);
    width = max_u64(width, NARROWEST);
    return text_fit(out, cell, strlen(cell), width,
                    kind == CELL_PATH     ? 0
                    : kind == CELL_MODULE ? width / 3
                                          : width - 3);
}

static const char *color_of_frame(uint32_t flags)
{
    if (flags & FRAME_OWN)
        return BOLD YELLOW;
    return flags & FRAME_KERNEL ? GREEN : flags & FRAME_MADE_UP ? FAINT : "";
}

/* A terminal would wrap an overlong name anyway, but under the numbers. */
static void put_wrapped_name(struct text *out, const struct layout *layout, const struct text *name,
                             size_t indent)
{
    for (size_t at = 0, size; at < name->length; at += size, indent = 0) {
        if (at) {
            text_char(out, '\n');
            put_spaces(out, layout->margin);
        }
        size = utf8_skip(name->data + at, name->length - at, layout->room - indent);
        text_append(out, name->data + at, size);
    }
}

static void put_cells(struct table *table, struct text *out, const struct layout *layout,
                      const struct table_row *row)
{
    AUTO_TEXT struct text cell = {0};
    size_t used = 0, start = 0; /* of this column */
    for (size_t i = 0; i < TABLE_COLUMNS; i++) {
        size_t end = start + layout->widths[i];
        size_t at = i ? max_u64(start, used + GAP) : min_u64(row->indent, layout->room / 2);
        start = layout->widths[i] ? end + GAP : start;
        if (!*row->cells[i] ||
            (i && at + min_u64(NARROWEST, length_of(row->cells[i])) > layout->room))
            continue;
        size_t width = table->view->columns ? end - min_u64(end, at) : SIZE_MAX;
        size_t remark = length_of(row->remarks[i]);
        cell.length = 0;
        size_t taken =
            put_cell(&cell, table->columns[i].kind, row->cells[i], width - min_u64(width, remark));
        if (i && at + taken > layout->room && table->view->is_terminal)
            continue;

        const char *color =
            i ? table->columns[i].kind == CELL_PATH ? CYAN : FAINT : color_of_frame(row->flags);
        put_spaces(out, at - used);
        start_color(table->view, out, color);
        if (at + taken > layout->room && table->view->is_terminal)
            put_wrapped_name(out, layout, &cell, at);
        else
            text_append(out, cell.data, cell.length);
        end_color(table->view, out, color);
        used = at + taken;
        if (remark && used + remark <= max_u64(end, table->view->columns ? 0 : SIZE_MAX)) {
            text_string(out, row->remarks[i]);
            used += remark;
        }
    }
    out->failed |= cell.failed;
    text_char(out, '\n');
}

void put_percent(struct text *out, const struct view *view, double percent)
{
    const double hot = 10, cold = 0.05;
    const char *color = percent >= hot ? RED : percent < cold ? FAINT : "";
    start_color(view, out, color);
    text_format(out, "%5.1f%%", percent);
    end_color(view, out, color);
    put_spaces(out, GAP);
}

static void put_numbers(const struct table *table, struct text *out, const struct layout *layout,
                        const struct table_row *row)
{
    if (layout->value_width) {
        AUTO_TEXT struct text value = {0};
        view_value(&value, table->profile, table->view, row->weights[0]);
        text_format(out, "%*s  ", (int)layout->value_width, text_terminated(&value) ?: "");
    }
    for (size_t i = 0; i < TABLE_SHARES && table->shares[i]; i++)
        put_percent(out, table->view, percent_of(row->weights[i], layout->whole));
}

static void put_headings(const struct table *table, struct text *out, const struct layout *layout)
{
    text_char(out, '\n');
    start_color(table->view, out, BOLD);
    put_spaces(out, layout->value_width ? layout->value_width + GAP : 0);
    for (size_t i = 0; i < TABLE_SHARES && table->shares[i]; i++)
        text_format(out, "%*s  ", SHARE_WIDTH, table->shares[i]);
    size_t padding = 0;
    for (size_t i = 0; i < TABLE_COLUMNS; i++) {
        if (!layout->widths[i])
            continue;
        size_t length = min_u64(strlen(table->columns[i].heading), layout->widths[i]);
        put_spaces(out, padding);
        text_append(out, table->columns[i].heading, length);
        padding = layout->widths[i] - length + GAP;
    }
    end_color(table->view, out, BOLD);
    text_char(out, '\n');
}

bool table_write(struct table *table, struct text *out)
{
    if (table->cells.failed || !table->rows.count)
        return !table->cells.failed;
    struct layout layout = {.whole = view_whole(table->profile, table->view).weight};
    measure(table, &layout);
    layout.margin = layout.value_width ? layout.value_width + GAP : 0;
    for (size_t i = 0; i < TABLE_SHARES && table->shares[i]; i++)
        layout.margin += SHARE_WIDTH + GAP;
    layout.room =
        max_u64(view_width(table->view), layout.margin + 2 * (size_t)NARROWEST) - layout.margin;
    share_room(table, &layout);
    put_headings(table, out, &layout);
    vector_each(row, &table->rows) {
        put_numbers(table, out, &layout, row);
        put_cells(table, out, &layout, row);
    }
    return true;
}

void put_wrapped_lines(struct text *out, const struct view *view, const char *string)
{
    size_t start = out->length;
    while (start && out->data[start - 1] != '\n')
        start--;
    size_t used = start < out->length ? utf8_count(out->data + start, out->length - start) : 0;
    for (; *string; used = 0) {
        size_t length = strcspn(string, "\n");
        size_t size = utf8_skip(string, length, view_width(view) - min_u64(view_width(view), used));
        const char *space = size < length ? memrchr(string, ' ', size + 1) : NULL;
        if (space && space > string)
            size = (size_t)(space - string);
        else if (size < length && used)
            size = 0; /* the first word gets a line of its own */
        text_append(out, string, size);
        text_char(out, '\n');
        string += size + (string[size] == ' ' || string[size] == '\n');
    }
}

/* One that said nothing takes no line. */
static void end_sentence(struct text *lines)
{
    if (lines->length && lines->data[lines->length - 1] != '\n')
        text_char(lines, '\n');
}

void put_report_heading(struct text *out, const struct profile *profile, const struct view *view)
{
    AUTO_TEXT struct text lines = {0};
    describe_selection(&lines, profile, view);
    end_sentence(&lines);
    describe_waits(&lines, profile);
    end_sentence(&lines);
    describe_other_events(&lines, profile);
    end_sentence(&lines);
    describe_patterns(&lines, profile, view);
    put_wrapped_lines(out, view, text_terminated(&lines) ?: "");
    out->failed |= lines.failed;
}

void put_report_closing(struct text *out, const struct view *view)
{
    AUTO_TEXT struct text lines = {0};
    for (const char *at = view->closing ?: "", *end; (end = strchr(at, '\n')); at = end + 1)
        text_format(&lines, "%sProblem: %.*s\n", lines.length ? "" : "\n", (int)(end - at), at);
    put_wrapped_lines(out, view, text_terminated(&lines) ?: "");
    out->failed |= lines.failed;
}
