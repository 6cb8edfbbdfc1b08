/* A diff as a table for the terminal, and as Markdown. */
#include "symd/base/file.h"
#include "symd/base/typeset.h"
#include "symd/output/diff_writer.h"
#include "symd/output/table.h"
#include "symd/profile/events.h"

#include <stdio.h>

enum {
    MOST_INLINING_NOTES = 5
};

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

static struct cell format_cell(const struct diff *diff, const struct diff_row *row,
                               enum column column)
{
    struct cell cell;
    double before = diff_share(diff, &row->self, BEFORE),
           after = diff_share(diff, &row->self, AFTER);
    if (column == COLUMN_BEFORE || column == COLUMN_AFTER) {
        enum side side = column == COLUMN_BEFORE ? BEFORE : AFTER;
        if (diff->has_one_unit)
            return format_weight(diff, diff_mean(diff, &row->self, side), false);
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
    return row->self.sides[BEFORE].samples || row->self.sides[AFTER].samples;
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

void describe_legibility(struct text *text, const struct diff *diff)
{
    const double notable_percent = 25;
    const struct legibility *legibility = &diff->legibility;
    const double *unnamed = legibility->unnamed;
    text_string(text, legibility->is_too_poor ? "Not compared: " : "");
    if (legibility->detail != DETAIL_FULL) {
        bool has_names = legibility->detail == DETAIL_SYMBOLS;
        text_printable(text, legibility->module);
        text_format(text, " (%.0f%% of samples) is %s in %s", legibility->percent,
                    has_names ? "without debug information" : "unresolved",
                    side_name(legibility->poorer));
        if (!legibility->is_too_poor)
            text_string(text, has_names ? ", so its inlined functions count as their callers"
                                        : ", so it is compared as a whole");
    } else if (legibility->is_too_poor ||
               (diff->view->grouping != GROUP_MODULE && !diff->view->keeps_only_own_code &&
                (unnamed[BEFORE] >= notable_percent || unnamed[AFTER] >= notable_percent))) {
        text_format(text, "%.0f%% of BEFORE and %.0f%% of AFTER are unresolved%s", unnamed[BEFORE],
                    unnamed[AFTER], legibility->is_too_poor ? "" : ", and are compared by module");
    }
}

/* A sentence and a newline, or nothing. */
static void put_legibility(struct text *out, const struct diff *diff)
{
    size_t length = out->length;
    describe_legibility(out, diff);
    text_string(out, out->length > length ? ".\n" : "");
}

static void put_basis(struct text *out, const struct diff *diff)
{
    size_t runs[] = {diff_run_count(diff, BEFORE), diff_run_count(diff, AFTER)};
    bool has_means = runs[BEFORE] + runs[AFTER] > 2;
    bool has_samples = !view_shows_values(diff->profiles[AFTER], diff->view);
    if (has_means)
        text_format(out, "Means of %zu and %zu runs%s", runs[BEFORE], runs[AFTER],
                    has_samples ? ", " : ". ");
    if (has_samples) {
        text_string(out, has_means ? "from " : "From ");
        text_grouped(out, diff->whole.self.sides[BEFORE].samples);
        text_string(out, " and ");
        text_grouped(out, diff->whole.self.sides[AFTER].samples);
        text_string(out, " samples. ");
    }
    if (diff_knows_spread(diff))
        text_string(out, "~ marks a change within their spread,\nby Student's t test at 5% for all "
                         "rows together.\n");
    else
        text_format(out,
                    "~ marks a change within sampling noise.\nWith %s, machine noise is unknown; "
                    "record three a side, and use --vs.\n",
                    has_means ? "so few runs" : "one run a side");
}

typedef void name_writer(struct text *out, const char *name);

static void put_inlining(struct text *out, const struct diff *diff, const char *bullet,
                         name_writer *put_name)
{
    const struct profile *profile = diff->profiles[AFTER];
    AUTO_TEXT struct text place = {0};
    for (size_t i = 0; i < min_u64(diff->inlining.count, MOST_INLINING_NOTES); i++) {
        const struct inlining_change *change = &diff->inlining.items[i];
        const struct profile_frame *site = profile_frame(profile, change->site);
        bool is_call = change->inlined_in == BEFORE;
        text_format(out, "%s%s", i ? "" : "\n", bullet);
        put_name(out, profile_string(profile, profile_frame(profile, change->callee)->name));
        text_string(out, is_call ? " was inlined in " : " was a call from ");
        put_name(out, profile_string(profile, site->name));
        text_string(out, is_call ? ", and is now a call" : ", and is now inlined");
        if (site->file && site->line) {
            place.length = 0;
            text_format(&place, "%s:%u", path_base_name(profile_string(profile, site->file)),
                        site->line);
            text_string(out, " at ");
            put_name(out, text_terminated(&place) ?: "");
        }
        text_string(out, ".\n");
    }
    out->failed |= place.failed;
}

bool write_diff_table(const struct diff *diff, struct sink *sink)
{
    const int widths[] = {counts_bytes(diff) ? 9 : 8, 9, 10, 8, 8};
    struct text *out = &sink->text;
    AUTO_TEXT struct text prose = {0};
    put_legibility(&prose, diff);
    describe_diff(&prose, diff);
    text_char(&prose, '\n');
    if (!diff->legibility.is_too_poor)
        put_basis(&prose, diff);
    put_wrapped_lines(out, diff->view, text_terminated(&prose) ?: "");
    if (diff->legibility.is_too_poor)
        return !prose.failed;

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
    prose.length = 0;
    put_inlining(&prose, diff, "", text_printable);
    put_wrapped_lines(out, diff->view, text_terminated(&prose) ?: "");
    return !name.failed && !prose.failed;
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

static void put_code(struct text *out, const char *string)
{
    put_code_span(out, string, false);
}

bool write_diff_markdown(const struct diff *diff, struct sink *sink)
{
    struct text *out = &sink->text;
    AUTO_TEXT struct text heading = {0};
    describe_legibility(&heading, diff);
    if (heading.length) {
        put_code(out, text_terminated(&heading) ?: "");
        text_string(out, "\n\n");
        heading.length = 0;
    }
    describe_diff(&heading, diff);
    put_code(out, text_terminated(&heading) ?: "");
    text_char(out, '\n');
    if (diff->legibility.is_too_poor)
        return !heading.failed;

    text_format(out, "\n| %s |", grouping_heading(diff->view->grouping));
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
    put_inlining(out, diff, "- ", put_code);
    text_char(out, '\n');
    put_basis(out, diff);
    return !heading.failed;
}
