/* Each thread's activity over time, with its phases and the options that select each. */
#include "symd/base/sort.h"
#include "symd/base/typeset.h"
#include "symd/output/report_json.h"
#include "symd/output/table.h"
#include "symd/output/writer.h"
#include "symd/profile/waits.h"
#include "symd/view/frames.h"
#include "symd/view/phases.h"

enum {
    LABEL_WIDTH = 24, /* a name of 15 characters, and a thread id */
    USUAL_WIDTH = 100,
    MOST_COLUMNS = 160,
    SLICES_PER_COLUMN = 2,
    COLUMNS_PER_TICK = 10, /* at least */
    MOST_PHASES = 26,
};

struct drawing {
    const struct profile *profile;
    const struct view *view;
    struct text *out;
    struct phases phases;
    uint32_t columns;
    uint64_t origin;    /* what times count from; 0 if they are as recorded */
    uint64_t precision; /* a power of ten, in nanoseconds, that is finer than a slice */
    double full;        /* the amount of running that fills a column */
    char *letters;      /* by phase; 0 for one that is too light to list */
};

static void drawing_free(struct drawing *drawing)
{
    phases_free(&drawing->phases);
    free(drawing->letters);
}

static uint64_t amount_in(const struct lane *lane, uint32_t column, enum activity activity)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < SLICES_PER_COLUMN; i++)
        sum += lane->amounts[column * SLICES_PER_COLUMN + i][activity];
    return sum;
}

static uint64_t column_length(const struct drawing *drawing)
{
    return drawing->phases.slice_length * SLICES_PER_COLUMN;
}

static bool counts_time(const struct profile *profile)
{
    vector_each(event, &profile->events)
        if (event->is_selected && event->unit != UNIT_NANOSECONDS)
            return false;
    return true;
}

static void settle_scales(struct drawing *drawing)
{
    const struct profile *profile = drawing->profile;
    /* Waits may begin just before the first sample. Other recordings may be from any time. */
    bool is_relative =
        profile->recordings.count == 1 || drawing->phases.start >= profile->first_time;
    drawing->origin = is_relative ? profile->first_time : 0;
    for (drawing->precision = 1;
         drawing->precision * 20 <= drawing->phases.slice_length && drawing->precision < 100000000;)
        drawing->precision *= 10;

    uint64_t most = 1;
    vector_each(lane, &drawing->phases.lanes)
        for (uint32_t column = 0; column < drawing->columns && lane->thread_count == 1; column++)
            most = max_u64(most, amount_in(lane, column, ACTIVITY_RUNNING));
    drawing->full = (double)(counts_time(profile) ? column_length(drawing) : most);
}

/* As --time takes it, rounded down to a multiple of `unit`. */
static void put_time(struct text *out, const struct drawing *drawing, uint64_t time, uint64_t unit)
{
    const uint64_t second = 1000000000;
    time -= min_u64(time, drawing->origin);
    text_format(out, "%s%ju%s", drawing->origin ? "+" : "", (uintmax_t)(time / second),
                unit < second ? "." : "");
    for (uint64_t digit = second / 10; digit >= unit; digit /= 10)
        text_char(out, (char)('0' + time / digit % 10));
}

static void put_axis(struct drawing *drawing)
{
    uint64_t least = column_length(drawing) * COLUMNS_PER_TICK * (drawing->origin ? 1 : 2),
             unit = 1;
    while (unit * 5 < least && unit <= UINT64_MAX / 100)
        unit *= 10;
    uint64_t step = unit * (unit >= least ? 1 : unit * 2 >= least ? 2 : 5);
    uint64_t start = max_u64(drawing->phases.start, drawing->origin);
    AUTO_TEXT struct text axis = {0};
    for (uint64_t time = drawing->origin + round_up(start - drawing->origin, step);; time += step) {
        uint64_t column = (time - drawing->phases.start) / column_length(drawing);
        size_t before = axis.length;
        if (column >= drawing->columns || axis.failed)
            break;
        text_format(&axis, "%*s|", (int)(column - min_u64(column, axis.length)), "");
        put_time(&axis, drawing, time, unit);
        if (axis.length > drawing->columns) {
            axis.length = before;
            break;
        }
    }
    text_format(drawing->out, "\n%-*s%s\n", LABEL_WIDTH, "Seconds", text_terminated(&axis) ?: "");
}

static const char *glyph_of(const struct drawing *drawing, const struct lane *lane, uint32_t column)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const waits[ACTIVITY_COUNT] = {[ACTIVITY_NONE] = " ",
                                                      [ACTIVITY_BLOCKING_WORKER] = "!",
                                                      [ACTIVITY_BLOCKED] = "-",
                                                      [ACTIVITY_PREEMPTED] = "~",
                                                      [ACTIVITY_IDLE] = "."};
    enum activity longest = ACTIVITY_NONE;
    for (enum activity wait = ACTIVITY_RUNNING + 1; wait < ACTIVITY_COUNT; wait++)
        if (amount_in(lane, column, wait) > amount_in(lane, column, longest))
            longest = wait;
    double level = (double)amount_in(lane, column, ACTIVITY_RUNNING) / drawing->full * 8;
    if (amount_in(lane, column, ACTIVITY_BLOCKING_WORKER) > column_length(drawing) / 2)
        return waits[ACTIVITY_BLOCKING_WORKER];
    if (level >= 1 || (level > 0 && !longest))
        return bars[level >= 7.5 ? 7 : level < 1 ? 0 : (size_t)(level - 0.5)];
    return waits[longest];
}

static void end_line(struct text *out)
{
    while (out->length && out->data[out->length - 1] == ' ')
        out->length--;
    text_char(out, '\n');
}

static void put_lane(struct drawing *drawing, const struct lane *lane)
{
    struct text *out = drawing->out;
    AUTO_TEXT struct text label = {0};
    if (lane->thread_count == 1) {
        const struct profile_thread *thread = profile_thread(drawing->profile, lane->thread);
        text_printable(&label, profile_string(drawing->profile, thread->name));
        text_format(&label, " %d", thread->tid);
    } else {
        text_format(&label, "%u other threads", lane->thread_count);
    }
    size_t width = text_fit(out, label.data, label.length, LABEL_WIDTH - 1, LABEL_WIDTH / 2);
    text_format(out, "%*s", (int)(LABEL_WIDTH - width), "");
    for (uint32_t column = 0; column < drawing->columns; column++)
        text_string(out, glyph_of(drawing, lane, column));
    end_line(out);

    size_t start = out->length;
    uint32_t shown = NO_ID;
    text_format(out, "%*s", LABEL_WIDTH, "");
    for (uint32_t column = 0; column < drawing->columns; column++) {
        const uint32_t *slices = &lane->phases[(size_t)column * SLICES_PER_COLUMN];
        uint32_t phase = slices[1] != NO_ID && drawing->letters[slices[1]] ? slices[1] : slices[0];
        if (phase == NO_ID || !drawing->letters[phase])
            text_char(out, ' ');
        else if (phase != shown)
            text_char(out, drawing->letters[phase]);
        else
            text_string(out, "─");
        shown = phase;
    }
    end_line(out);
    out->length -= out->length == start + 1; /* it has no phase */
}

/* A runtime stirs now and then between its tasks, which is no phase of the program. */
static bool is_worth_listing(const struct drawing *drawing, const struct phase *phase)
{
    const double smallest_percent = 2;
    const uint64_t fewest_samples = 8;
    bool is_own = profile_frame(drawing->profile, phase->frame)->flags & FRAME_OWN;
    return (is_own && phase->samples >= fewest_samples) ||
           percent_of(phase->weight, view_whole(drawing->profile, drawing->view).weight) >=
               smallest_percent;
}

/* The heaviest get a letter, in the order of their starts. */
static bool choose_letters(struct drawing *drawing)
{
    const struct phases *phases = &drawing->phases;
    AUTO_VECTOR keyed_list ranking = {0};
    drawing->letters = allocate_zeroed(phases->list.count, 1);
    if (!drawing->letters)
        return false;
    for (size_t i = 0; i < phases->list.count; i++)
        if (is_worth_listing(drawing, &phases->list.items[i]) &&
            !vector_push(&ranking, {phases->list.items[i].weight, i}))
            return false;
    vector_sort(&ranking, compare_heaviest_first);
    for (size_t i = 0; i < min_u64(MOST_PHASES, ranking.count); i++)
        drawing->letters[ranking.items[i].value] = 1;
    char letter = 'A';
    for (size_t i = 0; i < phases->list.count; i++)
        if (drawing->letters[i])
            drawing->letters[i] = letter++;
    return true;
}

static void put_selection(struct text *text, const struct drawing *drawing,
                          const struct phase *phase)
{
    const struct phases *phases = &drawing->phases;
    text_string(text, "--time ");
    uint64_t start = phases->start + phase->first_slice * phases->slice_length;
    if (start >= drawing->origin) /* a wait may begin before the first sample, which is +0 */
        put_time(text, drawing, start, drawing->precision);
    text_char(text, ',');
    put_time(text, drawing,
             phases->start + phase->end_slice * phases->slice_length + drawing->precision - 1,
             drawing->precision);
    const struct lane *lane = phase->lane == NO_ID ? NULL : &phases->lanes.items[phase->lane];
    if (lane && lane->thread_count == 1 && phases->lanes.count > 1)
        text_format(text, " --tid %d", profile_thread(drawing->profile, lane->thread)->tid);
}

/* Not a table of table.h, whose cells may be cut: these options are there to be copied. */
static void put_phases(struct drawing *drawing)
{
    struct text *out = drawing->out;
    AUTO_TEXT struct text cell = {0};
    size_t width = strlen("Select it with");
    vector_each(phase, &drawing->phases.list) {
        cell.length = 0;
        put_selection(&cell, drawing, phase);
        width = max_u64(width, cell.length);
    }
    text_format(out, "\nPhase   Total  %-*s  Dominant function\n", (int)width, "Select it with");
    uint64_t whole = view_whole(drawing->profile, drawing->view).weight;
    size_t room = view_width(drawing->view) - min_u64(view_width(drawing->view), width + 24);
    vector_each(phase, &drawing->phases.list) {
        char letter = drawing->letters[phase - drawing->phases.list.items];
        if (!letter)
            continue;
        cell.length = 0;
        put_selection(&cell, drawing, phase);
        text_format(out, "    %c  %5.1f%%  %-*s  ", letter, percent_of(phase->weight, whole),
                    (int)width, text_terminated(&cell) ?: "");
        cell.length = 0;
        text_printable(&cell, profile_string(drawing->profile,
                                             profile_frame(drawing->profile, phase->frame)->name));
        name_fit(out, text_terminated(&cell) ?: "", room);
        text_format(out, " (%.0f%%)\n", percent_of(phase->lead, phase->weight));
    }
    out->failed |= cell.failed;
}

static bool plan(struct drawing *drawing, size_t width)
{
    const struct view *view = drawing->view;
    drawing->columns = (uint32_t)min_u64(width - LABEL_WIDTH, MOST_COLUMNS);
    if (!phases_find(&drawing->phases, drawing->profile, view, drawing->columns * SLICES_PER_COLUMN,
                     (uint32_t)min_u64(view->rows ?: 20, UINT16_MAX)) ||
        !choose_letters(drawing))
        return false;
    settle_scales(drawing);
    return true;
}

bool write_timeline(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(drawing_free) struct drawing drawing = {profile, view, .out = &sink->text};
    if (!plan(&drawing, view->columns ? view_width(view) : USUAL_WIDTH))
        return false;
    put_report_heading(drawing.out, profile, view);
    put_axis(&drawing);
    vector_each(lane, &drawing.phases.lanes)
        put_lane(&drawing, lane);
    if (profile_sum_recordings(profile).has_waits)
        put_wrapped_lines(
            drawing.out, view,
            "▁▄█ running   ! blocking its worker   - blocked   ~ preempted   . idle\n");
    put_phases(&drawing);
    put_report_closing(drawing.out, view);
    return true;
}

static void put_lane_json(struct json_writer *json, const struct drawing *drawing,
                          const struct lane *lane)
{
    json_begin_object(json_break_line(json, 2), NULL);
    json_put_number(json, "count", lane->thread_count);
    if (lane->thread_count == 1) {
        const struct profile_thread *thread = profile_thread(drawing->profile, lane->thread);
        json_put_string(json, "name", profile_string(drawing->profile, thread->name));
        json_put_signed(json, "tid", thread->tid);
    }
    for (enum activity activity = ACTIVITY_RUNNING; activity < ACTIVITY_COUNT; activity++) {
        json_begin_array(json, activity_name(activity));
        for (uint32_t slice = 0; slice < drawing->phases.slice_count; slice++)
            json_put_number(json, NULL, lane->amounts[slice][activity]);
        json_end_array(json);
    }
    json_end_object(json);
}

static void put_phase_json(struct json_report *report, const struct drawing *drawing,
                           const struct phase *phase)
{
    struct json_writer *json = &report->json;
    const struct phases *phases = &drawing->phases;
    AUTO_TEXT struct text selection = {0};
    put_selection(&selection, drawing, phase);
    json_begin_object(json_break_line(json, 2), NULL);
    json_put_string(
        json, "function",
        profile_string(drawing->profile, profile_frame(drawing->profile, phase->frame)->name));
    json_put_number(json, "start_ns", phases->start + phase->first_slice * phases->slice_length);
    json_put_number(json, "end_ns", phases->start + phase->end_slice * phases->slice_length);
    json_put_string(json, "options", text_terminated(&selection));
    json_report_weight(report, "own", phase->lead);
    json_report_weight(report, "total", phase->weight);
    json_end_object(json);
    json->out->failed |= selection.failed;
}

bool write_timeline_json(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(drawing_free) struct drawing drawing = {profile, view, .out = &sink->text};
    if (!plan(&drawing, USUAL_WIDTH))
        return false;
    struct json_report report = {{.out = &sink->text}, profile, view, 0};
    struct json_writer *json = &report.json;
    json_report_begin(&report);
    json_put_number(json, "start_ns", drawing.phases.start);
    json_put_number(json, "slice_ns", drawing.phases.slice_length);
    json_begin_array(json, "threads");
    vector_each(lane, &drawing.phases.lanes)
        put_lane_json(json, &drawing, lane);
    json_end_array(json);
    json_begin_array(json, "phases");
    vector_each(phase, &drawing.phases.list)
        if (drawing.letters[phase - drawing.phases.list.items])
            put_phase_json(&report, &drawing, phase);
    json_end_array(json);
    json_report_end(&report);
    return true;
}
