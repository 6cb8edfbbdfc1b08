#include "symd/output/annotate.h"

#include "symd/output/report_json.h"
#include "symd/output/table.h"
#include "symd/source/text.h"

enum {
    CONTEXT = 3,      /* lines around each sampled one */
    LONGEST_GAP = 12, /* of unsampled lines, before they are left out */
};

/* A line of the function, or of something inlined into it. */
struct line {
    uint32_t file;
    uint32_t number;
    uint32_t frame;
    uint32_t last_sample;
    struct amount self;
    struct amount total;
    bool is_inferred; /* in some of its samples */
};

struct line_table {
    VECTOR(struct line) lines;
    struct id_map ids;
};

struct annotator {
    const struct profile *profile;
    const struct view *view;
    const struct annotate_options *options;
    struct text *out;
    struct picked_function function;
    struct line_table own, inlined;
    struct line sum; /* of the function */
    uint64_t whole;
    struct source_texts sources;
    struct text scratch;
    bool failed;
};

static void annotator_free(struct annotator *annotator)
{
    picked_function_free(&annotator->function);
    vector_free(&annotator->own.lines);
    id_map_free(&annotator->own.ids);
    vector_free(&annotator->inlined.lines);
    id_map_free(&annotator->inlined.ids);
    source_texts_free(&annotator->sources);
    text_free(&annotator->scratch);
}

/* All that has no line is one line, 0, of file 0. NULL if out of memory. */
static struct line *find_line(struct annotator *annotator, struct line_table *table, uint32_t id)
{
    const struct profile_frame *frame = profile_frame(annotator->profile, id);
    bool is_known = frame->file && frame->line;
    struct line line = {is_known ? frame->file : 0, is_known ? frame->line : 0, id,
                        .last_sample = NO_ID};
    uint32_t *index = id_map_slot(&table->ids, ((uint64_t)line.file << 32 | line.number) + 1);
    if (index && *index == NO_ID && vector_push(&table->lines, line))
        *index = (uint32_t)table->lines.count - 1;
    annotator->failed |= !index || *index == NO_ID;
    if (annotator->failed || !index)
        return NULL;
    table->lines.items[*index].is_inferred |= (frame->flags & FRAME_INFERRED) != 0;
    return &table->lines.items[*index];
}

static void charge(struct line *line, uint32_t sample, struct amount amount, bool is_self)
{
    if (!line)
        return;
    if (is_self)
        amount_add(&line->self, amount);
    if (line->last_sample != sample)
        amount_add(&line->total, amount);
    line->last_sample = sample;
}

static void add_sample(struct annotator *annotator, uint32_t index)
{
    const struct profile *profile = annotator->profile;
    const struct profile_sample *sample = &profile->samples.items[index];
    struct amount amount = view_amount(annotator->view, sample);
    struct id_list stack = profile_stack(profile, sample->stack);
    for (uint32_t i = 0; i < stack.count; i++) {
        struct id_list chain = profile_chain(profile, stack.ids[i]);
        bool is_self = i == 0; /* for the innermost, if it was inlined into itself */
        for (uint32_t j = 0; j < chain.count; j++) {
            if (!annotator->function.has_frame[chain.ids[j]])
                continue;
            charge(&annotator->sum, index, amount, is_self);
            charge(find_line(annotator, &annotator->own, chain.ids[j]), index, amount, is_self);
            if (is_self && j > 0)
                charge(find_line(annotator, &annotator->inlined, chain.ids[0]), index, amount,
                       true);
            is_self = false;
        }
    }
}

static const struct source_file *open_source(struct annotator *annotator, uint32_t path,
                                             bool is_needed)
{
    return source_open(&annotator->sources, profile_string(annotator->profile, path), is_needed);
}

static void put_share(struct annotator *annotator, uint64_t weight)
{
    if (weight)
        put_percent(annotator->out, annotator->view, percent_of(weight, annotator->whole));
    else
        text_string(annotator->out, "        ");
}

static void put_path(struct annotator *annotator, uint32_t path)
{
    annotator->scratch.length = 0;
    view_path(&annotator->scratch, annotator->view, profile_string(annotator->profile, path));
    text_printable(annotator->out, text_terminated(&annotator->scratch) ?: "");
}

static void put_line(struct annotator *annotator, const struct source_file *file, uint64_t number,
                     const struct line *sampled)
{
    const char *text = source_line(&annotator->sources, file, number);
    put_share(annotator, sampled ? sampled->self.weight : 0);
    put_share(annotator, sampled ? sampled->total.weight : 0);
    text_format(annotator->out, "%5ju%s%s\n", (uintmax_t)number, *text ? "  " : "", text);
}

/* Shows the lines after `shown` and before `next`, or their two ends if there are many. */
static void put_gap(struct annotator *annotator, const struct source_file *file, uint64_t shown,
                    uint64_t next)
{
    bool is_long = next - shown - 1 > LONGEST_GAP;
    for (uint64_t number = shown + 1; number < next && number <= source_line_count(file);
         number++) {
        if (is_long && number == shown + CONTEXT + 1) {
            text_string(annotator->out, "                  ...\n");
            number = next - CONTEXT;
        }
        put_line(annotator, file, number, NULL);
    }
}

/* The line that closes a function: the next with a brace as far out as its first line. */
static uint64_t find_end(struct annotator *annotator, const struct source_file *file,
                         uint64_t first, uint64_t last)
{
    size_t indent = strspn(source_line(&annotator->sources, file, first), " ");
    for (uint64_t number = last; number <= last + LONGEST_GAP; number++) {
        const char *text = source_line(&annotator->sources, file, number);
        size_t depth = strspn(text, " ");
        if (text[depth] == '}' && depth <= indent)
            return number;
        if (text[depth] && depth <= indent && number > last && depth > 0)
            return number - 1;
    }
    return last + CONTEXT;
}

static void put_file(struct annotator *annotator, const struct line *first, const struct line *end)
{
    const struct source_file *file = open_source(annotator, first->file, true);
    if (!file)
        return;
    text_string(annotator->out, "\n  Self   Total   Line  ");
    put_path(annotator, first->file);
    text_string(annotator->out, file->is_found ? "\n" : " (source not found)\n");
    if (file->is_found && end[-1].number > source_line_count(file))
        notify_warning(annotator->options->notifier,
                       "%s: has fewer lines than when it was compiled; this is another version",
                       file->path);

    uint32_t declared = profile_frame(annotator->profile, first->frame)->declaration_line;
    uint64_t start = declared && declared <= first->number
                         ? declared
                         : max_u64(first->number, CONTEXT + 1) - CONTEXT;
    uint64_t shown = start - 1;
    for (const struct line *line = first; line < end; shown = line++->number) {
        put_gap(annotator, file, shown, line->number);
        put_line(annotator, file, line->number, line);
    }
    put_gap(annotator, file, shown, find_end(annotator, file, start, shown) + 1);
}

/* What has no line comes last. */
static int compare_places(const void *left, const void *right, void *context)
{
    const struct profile *profile = ((const struct annotator *)context)->profile;
    const struct line *a = left, *b = right;
    return compare_u64(!a->file, !b->file)
               ?: strcmp(profile_string(profile, a->file), profile_string(profile, b->file))
               ?: compare_u64(a->number, b->number);
}

static int compare_heat(const void *left, const void *right, void *context)
{
    const struct line *a = left, *b = right;
    return compare_u64(b->self.weight, a->self.weight) ?: compare_places(left, right, context);
}

static void put_own_lines(struct annotator *annotator)
{
    const struct line *lines = annotator->own.lines.items;
    for (size_t first = 0, end = 0; first < annotator->own.lines.count; first = end) {
        while (end < annotator->own.lines.count && lines[end].file == lines[first].file)
            end++;
        if (lines[first].file) {
            put_file(annotator, lines + first, lines + end);
            continue;
        }
        text_string(annotator->out, first ? "" : "\n  Self   Total   Line\n");
        put_share(annotator, lines[first].self.weight);
        put_share(annotator, lines[first].total.weight);
        text_string(annotator->out, "    -  (on no line)");
        text_string(annotator->out, lines[first].is_inferred
                                        ? ": calls whose return address was not recorded\n"
                                        : "\n");
        if (!first && !lines[first].is_inferred)
            notify_warning(
                annotator->options->notifier,
                "no sample of this function has a source line; build it with debug information");
    }
}

static void put_inlined_lines(struct annotator *annotator)
{
    struct text *out = annotator->out;
    unsigned count = 0;
    vector_each(line, &annotator->inlined.lines) {
        if (!line->file || count == annotator->view->rows)
            continue;
        const struct source_file *file = open_source(annotator, line->file, false);
        if (!file)
            return;
        text_string(out, count++ ? "" : "\n  Self  Hottest lines of what was inlined into it\n");
        put_share(annotator, line->self.weight);
        put_path(annotator, line->file);
        text_format(out, ":%u  ", line->number);
        text_printable(out, profile_string(annotator->profile,
                                           profile_frame(annotator->profile, line->frame)->name));
        const char *text = source_line(&annotator->sources, file, line->number);
        if (file->is_found)
            text_format(out, "\n            %s\n", text + strspn(text, " "));
        else
            text_string(out, "  (source not found)\n");
    }
}

void put_annotation_heading(struct text *out, const struct profile *profile,
                            const struct view *view, const struct picked_function *function,
                            double self, double total)
{
    AUTO_TEXT struct text lines = {0};
    struct view unwrapped = *view;
    unwrapped.columns = 0;
    text_printable(&lines, function->name.data);
    text_string(&lines, function->has_closures ? " and its closures" : "");
    text_format(&lines, ": %.1f%% self, %.1f%% total, of ", self, total);
    put_report_heading(&lines, profile, &unwrapped);
    put_wrapped_lines(out, view, text_terminated(&lines) ?: "");
    out->failed |= lines.failed;
}

static void put_json_lines(struct annotator *annotator, struct json_report *report, const char *key,
                           const struct line_table *table, size_t most)
{
    const struct profile *profile = annotator->profile;
    struct json_writer *json = &report->json;
    json_break_line(json, 1);
    json_begin_array(json, key);
    for (size_t i = 0; i < table->lines.count && i < most; i++) {
        const struct line *line = &table->lines.items[i];
        const struct source_file *file =
            line->file ? open_source(annotator, line->file, table == &annotator->own) : NULL;
        json_break_line(json, 2);
        json_begin_object(json, NULL);
        json_put_string(json, "function",
                        profile_string(profile, profile_frame(profile, line->frame)->name));
        json_report_place(report, line->frame);
        json_put_string(
            json, "text",
            file && file->is_found ? source_line(&annotator->sources, file, line->number) : NULL);
        json_report_amount(report, "self", line->self);
        json_report_amount(report, "total", line->total);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_json(struct annotator *annotator)
{
    struct json_report report = {{.out = annotator->out}, annotator->profile, annotator->view, 0};
    json_report_begin(&report);
    json_put_string(&report.json, "function", annotator->function.name.data);
    json_report_amount(&report, "self", annotator->sum.self);
    json_report_amount(&report, "total", annotator->sum.total);
    put_json_lines(annotator, &report, "lines", &annotator->own, SIZE_MAX);
    put_json_lines(annotator, &report, "inlined_lines", &annotator->inlined, annotator->view->rows);
    json_report_end(&report);
}

bool write_annotation(const struct profile *profile, const struct view *view,
                      const struct annotate_options *options, struct text *out,
                      struct symd_error *error)
{
    CLEANUP(annotator_free)
    struct annotator annotator = {
        profile,
        view,
        options,
        out,
        .sum.last_sample = NO_ID,
        .whole = view_whole(profile, view).weight,
        .sources = {&options->places, options->recorded_at, .notifier = options->notifier}};
    if (!pick_function(&annotator.function, profile, options->function, options->notifier, error))
        return false;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile_is_selected(profile, &profile->samples.items[i]))
            add_sample(&annotator, i);

    vector_sort_with(&annotator.own.lines, compare_places, &annotator);
    vector_sort_with(&annotator.inlined.lines, compare_heat, &annotator);
    if (options->is_json) {
        put_json(&annotator);
    } else {
        put_annotation_heading(out, profile, view, &annotator.function,
                               percent_of(annotator.sum.self.weight, annotator.whole),
                               percent_of(annotator.sum.total.weight, annotator.whole));
        put_own_lines(&annotator);
        put_inlined_lines(&annotator);
    }
    return (!annotator.failed && !annotator.sources.failed && !annotator.scratch.failed) ||
           fail_memory(error);
}
