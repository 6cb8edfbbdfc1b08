/* A diff as a table for the terminal, as Markdown, and as JSON. */
#include "symd/base/typeset.h"
#include "symd/output/diff_writer.h"
#include "symd/profile/events.h"

#include <inttypes.h>
#include <stdio.h>

enum column {
    COLUMN_BEFORE,
    COLUMN_AFTER,
    COLUMN_CHANGE,
    COLUMN_SHARE,
    COLUMN_SHARE_CHANGE,
    COLUMN_COUNT
};

struct cell {
    char text[32];
};

static const char *const headings[] = {"Before", "After", "Change", "Share", "Points"};
static const char noise_note[] = "~ marks a change within sampling noise.";

static bool counts_bytes(const struct diff *diff)
{
    return strcmp(view_unit(diff->profiles[AFTER], diff->view), "bytes") == 0;
}

/* Three digits and a unit. */
static struct cell format_weight(const struct diff *diff, double weight, bool is_signed)
{
    static const char *const times[] = {" ns", " us", " ms", " s"};
    static const char *const counts[] = {"", " k", " M", " G"};
    static const char *const sizes[] = {" B", " KiB", " MiB", " GiB"};
    bool is_size = counts_bytes(diff);
    const char *const *units = is_size ? sizes : diff->counts_nanoseconds ? times : counts;
    struct cell cell;
    double size = __builtin_fabs(weight);
    size_t step = 0;
    for (; size >= 999.5 && step + 1 < COUNT_OF(times); step++)
        size /= is_size ? 1024 : 1000;
    int decimals = !step || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    const char *sign = weight < 0 ? "-" : is_signed && weight > 0 ? "+" : "";
    const char *unit = size == 0 ? "" : units[step];
    snprintf(cell.text, sizeof cell.text, "%s%.*f%s", sign, decimals, size, unit);
    return cell;
}

static double share_of(const struct diff *diff, const struct amount amounts[2], enum side side)
{
    return percent_of(amounts[side].weight, diff->tallies[side].whole.weight);
}

static struct cell format_cell(const struct diff *diff, const struct diff_row *row,
                               enum column column)
{
    struct cell cell;
    double before = share_of(diff, row->self, BEFORE), after = share_of(diff, row->self, AFTER);
    if (column == COLUMN_BEFORE || column == COLUMN_AFTER) {
        enum side side = column == COLUMN_BEFORE ? BEFORE : AFTER;
        if (diff->has_one_unit)
            return format_weight(diff, (double)row->self[side].weight, false);
        snprintf(cell.text, sizeof cell.text, "%.1f%%", side == BEFORE ? before : after);
    } else if (column == COLUMN_CHANGE) {
        return format_weight(diff, row->change.weight, true);
    } else if (column == COLUMN_SHARE) {
        snprintf(cell.text, sizeof cell.text, "%.1f%%", after);
    } else {
        double points = __builtin_fabs(after - before) < 0.05 ? 0 : after - before;
        snprintf(cell.text, sizeof cell.text, "%+.1f", points);
    }
    return cell;
}

static bool has_column(const struct diff *diff, enum column column)
{
    return diff->has_one_unit || (column != COLUMN_CHANGE && column != COLUMN_SHARE);
}

static bool is_worth_a_line(const struct diff_row *row)
{
    return row->self[BEFORE].samples || row->self[AFTER].samples;
}

void describe_diff(struct text *text, const struct diff *diff)
{
    const struct diff_row *whole = &diff->whole;
    text_printable(text, profile_selection_name(diff->profiles[BEFORE]));
    if (!diff->has_one_unit) {
        text_string(text, " before, ");
        text_printable(text, profile_selection_name(diff->profiles[AFTER]));
        text_string(text, diff->view->compares_shares ? " after: by share"
                                                      : " after: only shares compare");
        return;
    }
    text_format(
        text, "%s: %s before, %s after, %+.1f%%%s", diff->view->weigh_by_period ? "" : " samples",
        format_cell(diff, whole, COLUMN_BEFORE).text, format_cell(diff, whole, COLUMN_AFTER).text,
        diff_growth(diff, whole->change), whole->change.is_noise ? " ~" : "");
}

static void put_sample_counts(struct text *out, const struct diff *diff)
{
    if (view_shows_values(diff->profiles[AFTER], diff->view))
        return text_format(out, "%s\n", noise_note);
    text_string(out, "From ");
    text_grouped(out, diff->whole.self[BEFORE].samples);
    text_string(out, " and ");
    text_grouped(out, diff->whole.self[AFTER].samples);
    text_format(out, " samples. %s\n", noise_note);
}

bool write_diff_table(const struct diff *diff, struct sink *sink)
{
    const int widths[] = {counts_bytes(diff) ? 9 : 8, 9, 10, 8, 8};
    struct text *out = &sink->text;
    describe_diff(out, diff);
    text_char(out, '\n');
    put_sample_counts(out, diff);
    text_char(out, '\n');
    size_t used = strlen(" ~ ");
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (has_column(diff, column)) {
            text_format(out, "%*s", widths[column], headings[column]);
            used += (size_t)widths[column];
        }
    }
    text_format(out, "   %s\n", grouping_heading(diff->view->grouping));

    size_t room = max_u64(view_width(diff->view), used + 20) - used;
    AUTO_TEXT struct text name = {0};
    for (size_t i = 0; i < diff_shown_rows(diff); i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (!is_worth_a_line(row))
            continue;
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            if (has_column(diff, column))
                text_format(out, " %*s", widths[column] - 1, format_cell(diff, row, column).text);
        text_string(out, row->change.is_noise ? " ~ " : "   ");
        name.length = 0;
        text_printable(&name, row->name);
        text_fit(out, name.data, name.length, room, room / 4);
        text_char(out, '\n');
    }
    return !name.failed;
}

/* Inside a code span only a run of backticks and, in a table, a bar mean anything. */
static void put_code_span(struct text *out, const char *string, bool is_in_table)
{
    AUTO_TEXT struct text valid = {0};
    text_valid_utf8(&valid, string);
    bool has_backtick = strchr(string, '`');
    size_t fence = 1;
    for (const char *at = string; *at; at++)
        fence = max_u64(fence, strspn(at, "`") + 1);
    for (size_t i = 0; i < fence; i++)
        text_char(out, '`');
    text_string(out, has_backtick ? " " : "");
    for (size_t i = 0; i < valid.length; i++) {
        char c = valid.data[i];
        /* A backslash before the bar would take the escape away from it. */
        bool is_unsafe =
            (uint8_t)c < ' ' || (c == '\\' && i + 1 < valid.length && valid.data[i + 1] == '|');
        text_string(out, c == '|' && is_in_table ? "\\" : "");
        text_char(out, (char)(is_unsafe ? '?' : c));
    }
    text_string(out, has_backtick ? " " : "");
    for (size_t i = 0; i < fence; i++)
        text_char(out, '`');
    out->failed |= valid.failed;
}

bool write_diff_markdown(const struct diff *diff, struct sink *sink)
{
    struct text *out = &sink->text;
    AUTO_TEXT struct text heading = {0};
    describe_diff(&heading, diff);
    put_code_span(out, text_terminated(&heading) ?: "", false);
    text_format(out, "\n\n| %s |", grouping_heading(diff->view->grouping));
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (has_column(diff, column))
            text_format(out, " %s |", headings[column]);
    text_string(out, " Noise |\n|---|");
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        text_string(out, has_column(diff, column) ? "--:|" : "");
    text_string(out, ":-:|\n");
    for (size_t i = 0; i < diff_shown_rows(diff); i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (!is_worth_a_line(row))
            continue;
        text_string(out, "| ");
        put_code_span(out, row->name, true);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            if (has_column(diff, column))
                text_format(out, " | %s", format_cell(diff, row, column).text);
        text_string(out, row->change.is_noise ? " | ~ |\n" : " | |\n");
    }
    text_char(out, '\n');
    put_sample_counts(out, diff);
    return !heading.failed;
}

static void put_json_amounts(struct text *out, const struct diff *diff, const char *key,
                             const struct amount amounts[2])
{
    text_format(out, "\"%s\":{", key);
    for (enum side side = BEFORE; side <= AFTER; side++)
        text_format(out, "\"%s\":{\"samples\":%" PRIu64 ",\"events\":%" PRIu64 ",\"share\":%.6f},",
                    side == BEFORE ? "before" : "after", amounts[side].samples,
                    amounts[side].weight, share_of(diff, amounts, side) / 100);
    if (diff->has_one_unit)
        text_format(out, "\"change\":%" PRId64,
                    (int64_t)(amounts[AFTER].weight - amounts[BEFORE].weight));
    else
        text_string(out, "\"change\":null");
    text_format(out, ",\"share_change\":%.6f,\"within_noise\":%s}",
                (share_of(diff, amounts, AFTER) - share_of(diff, amounts, BEFORE)) / 100,
                diff_change(diff, amounts).is_noise ? "true" : "false");
}

bool write_diff_json(const struct diff *diff, struct sink *sink)
{
    struct text *out = &sink->text;
    text_format(out, "{\"version\":1,\"by\":\"%s\",\"event\":{\"before\":",
                grouping_name(diff->view->grouping));
    text_json_string(out, profile_selection_name(diff->profiles[BEFORE]));
    text_string(out, ",\"after\":");
    text_json_string(out, profile_selection_name(diff->profiles[AFTER]));
    text_string(out, "},\n");
    put_json_amounts(out, diff, "whole", diff->whole.self);
    text_string(out, ",\n\"rows\":[");
    for (size_t i = 0; i < diff_shown_rows(diff) && sink_pump(sink); i++) {
        const struct diff_row *row = &diff->rows.items[i];
        text_string(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        text_json_string(out, row->name);
        text_char(out, ',');
        put_json_amounts(out, diff, "self", row->self);
        text_char(out, ',');
        put_json_amounts(out, diff, "total", row->total);
        text_char(out, '}');
    }
    text_string(out, "\n]}\n");
    return true;
}
