#include "symd/backtrace/rewriter.h"

#include "symd/backtrace/placer.h"
#include "symd/backtrace/writer.h"
#include "symd/base/scan.h"
#include "symd/formats/log/clues.h"

enum {
    LONGEST_LOG_LINE = 4 << 20,

    /* After so many other lines, a trace has ended. */
    QUIET_LINES = 100,
    QUIET_LINES_AFTER_HEADING = 8,

    /* A window of two such parts ends between traces, of three where it best can, of four at once.
     */
    WINDOW_PART_SIZE = 1 << 19,
    WINDOW_PART_FRAMES = 1 << 14,
    FRAMES_TO_STAND_ALONE = 12,
};

struct rewriter {
    const struct backtrace_options *options;
    struct text *out;
    struct text unfinished; /* the start of a line */
    bool is_in_long_line;
    const char *line_break;

    struct unwrapper unwrapper;
    struct log_reader reader;
    struct window window;
    struct placer placer;
    struct trace_writer writer;

    struct line_position position;
    uint32_t line_offset; /* in the window's text */
    uint64_t quiet_lines;
    uint64_t progress;
};

static struct raw_span span_in_window(const struct rewriter *rewriter,
                                      const struct plain_line *line, struct bytes part)
{
    struct raw_span span = part.data ? plain_line_span(line, part) : (struct raw_span){0};
    return (struct raw_span){span.start + rewriter->line_offset, span.end + rewriter->line_offset};
}

static void hold_frame(struct rewriter *rewriter, const struct plain_line *line,
                       const struct log_frame *frame)
{
    struct window *window = &rewriter->window;
    struct bytes prefix = {line->text.data, (size_t)(frame->start - line->text.data)};
    struct held_frame held = {
        .log = *frame,
        .number = span_in_window(rewriter, line, frame->number_text),
        .replaced = span_in_window(rewriter, line, frame->replaced),
        .wrapping = line->wrapping,
    };
    if (!line->follows_header && prefix.size)
        held.prefix = (struct raw_span){rewriter->line_offset + line->raw_start,
                                        span_in_window(rewriter, line, prefix).end};
    if (!held.wrapping.line_break)
        held.wrapping.line_break = rewriter->line_break;
    /* Markup's names are the reader's, and go at the next reset. */
    if ((uintptr_t)frame->module.data - (uintptr_t)line->text.data > line->text.size)
        held.log.module.data = (const uint8_t *)window_string(window, frame->module);
    window_add_frame(window, &held, prefix, rewriter->position);
}

static bool read_plain_line(void *context, const struct plain_line *borrowed)
{
    struct rewriter *rewriter = context;
    struct window *window = &rewriter->window;
    struct plain_line line = *borrowed;
    line.text.data = (const uint8_t *)window_string(window, line.text);
    rewriter->position.piece++;
    if (window->failed || !log_read_line(&rewriter->reader, line.text, line.is_whole_string))
        return false;
    window_add_remark(window, rewriter->reader.remark, rewriter->position);
    vector_each(frame, &rewriter->reader.frames)
        if (window->frames.count < 8 * (size_t)WINDOW_PART_FRAMES)
            hold_frame(rewriter, &line, frame);
    if (rewriter->reader.frames.count || rewriter->reader.remark == REMARK_HEADING) {
        rewriter->quiet_lines = 0;
        rewriter->progress++;
    }
    return true;
}

struct rewriter *rewriter_new(const struct backtrace_options *options, struct text *out)
{
    struct rewriter *rewriter = malloc(sizeof *rewriter);
    if (rewriter)
        *rewriter = (struct rewriter){
            .options = options,
            .out = out,
            .line_break = "\n",
            .unwrapper = {.visit = read_plain_line, .context = rewriter},
            .reader.takes_only_markup = options->takes_only_markup,
            .placer.options = options,
            .writer = {.options = options, .out = out},
            .quiet_lines = QUIET_LINES,
        };
    return rewriter;
}

void rewriter_free(struct rewriter **pointer)
{
    struct rewriter *rewriter = *pointer;
    if (!rewriter)
        return;
    text_free(&rewriter->unfinished);
    unwrapper_free(&rewriter->unwrapper);
    log_reader_free(&rewriter->reader);
    window_free(&rewriter->window);
    placer_free(&rewriter->placer);
    trace_writer_free(&rewriter->writer);
    free(rewriter);
}

static bool check_memory(const struct rewriter *rewriter, struct symd_error *error)
{
    return !(rewriter->out->failed || rewriter->unfinished.failed || rewriter->unwrapper.failed ||
             rewriter->reader.failed || rewriter->window.failed || rewriter->window.text.failed) ||
           fail_memory(error);
}

bool rewriter_pause(struct rewriter *rewriter, bool is_patient, struct symd_error *error)
{
    struct window *window = &rewriter->window;
    if (!check_memory(rewriter, error) || !place_traces(&rewriter->placer, window, error))
        return false;
    if (is_patient && window->frames.count && rewriter->quiet_lines == 0 &&
        window->traces.items[vector_last(&window->frames)->trace].may_need_more)
        return true;
    write_window(&rewriter->writer, window);
    window_clear(window);
    return check_memory(rewriter, error);
}

static bool is_window_full(const struct rewriter *rewriter)
{
    const struct window *window = &rewriter->window;
    uint64_t parts =
        max_u64(window->text.length / WINDOW_PART_SIZE, window->frames.count / WINDOW_PART_FRAMES);
    if (parts < 2 || parts >= 4 || !window->frames.count)
        return parts >= 2;
    const struct trace *last = &window->traces.items[vector_last(&window->frames)->trace];
    bool has_ended = rewriter->quiet_lines > 1 || last->form->grouping == GROUPED_BY_LINE ||
                     window->heading.piece > last->last_position.piece;
    return has_ended || (parts == 3 && (rewriter->quiet_lines || last->form->is_sample ||
                                        last->frame_count == FRAMES_TO_STAND_ALONE));
}

/* With its ending, if it has one. */
static bool read_line(struct rewriter *rewriter, struct bytes line, struct symd_error *error)
{
    struct window *window = &rewriter->window;
    struct cursor whole = cursor_at(line, 0, false), text = scan_line(&whole);
    if (line.data[line.size - 1] == '\n')
        rewriter->line_break = line.size - cursor_left(&text) == 2 ? "\r\n" : "\n";
    rewriter->position.line++;
    rewriter->quiet_lines++;
    rewriter->line_offset = (uint32_t)window->text.length;
    rewriter->unwrapper.wants_all = window->frames.count > 0;
    text_append(&window->text, line.data, line.size);
    unwrap_line(&rewriter->unwrapper, scan_rest(&text));
    uint64_t patience = window->frames.count ? QUIET_LINES : QUIET_LINES_AFTER_HEADING;
    return (rewriter->quiet_lines < patience && !is_window_full(rewriter)) ||
           rewriter_pause(rewriter, false, error);
}

static void pass_on(struct rewriter *rewriter, struct bytes text)
{
    if (!rewriter->options->writes_json)
        text_append(rewriter->out, text.data, text.size);
}

/* Passes on what cannot start a trace, and returns its size. */
static size_t pass_plain_lines(struct rewriter *rewriter, struct bytes text)
{
    uint64_t count = 0;
    size_t size = skip_to_clue(text, &count);
    pass_on(rewriter, (struct bytes){text.data, size});
    rewriter->position.line += count;
    rewriter->quiet_lines += count;
    rewriter->reader.is_in_list &= count == 0;
    return size;
}

/* Takes one line, or the start or the rest of one. */
static bool take_line(struct rewriter *rewriter, struct bytes part, struct symd_error *error)
{
    struct text *unfinished = &rewriter->unfinished;
    bool has_ended = part.data[part.size - 1] == '\n';
    if (!rewriter->is_in_long_line && unfinished->length + part.size > LONGEST_LOG_LINE) {
        if (!rewriter_pause(rewriter, false, error))
            return false;
        notify_warning(&rewriter->options->notifier,
                       "line %llu: is longer than the limit of 4 MiB, and is copied unread",
                       (unsigned long long)++rewriter->position.line);
        pass_on(rewriter, (struct bytes){(uint8_t *)unfinished->data, unfinished->length});
        unfinished->length = 0;
        rewriter->is_in_long_line = true;
    }
    if (rewriter->is_in_long_line) {
        pass_on(rewriter, part);
        rewriter->is_in_long_line = !has_ended;
        return true;
    }
    if (unfinished->length || !has_ended) {
        text_append(unfinished, part.data, part.size);
        if (!has_ended || unfinished->failed)
            return true;
        part = (struct bytes){(uint8_t *)unfinished->data, unfinished->length};
        unfinished->length = 0;
        if (!rewriter->window.text.length && pass_plain_lines(rewriter, part))
            return true;
    }
    return read_line(rewriter, part, error);
}

bool rewriter_feed(struct rewriter *rewriter, struct bytes text, struct symd_error *error)
{
    for (struct cursor rest = cursor_at(text, 0, false); cursor_left(&rest);) {
        if (!rewriter->window.text.length && !rewriter->unfinished.length &&
            !rewriter->is_in_long_line)
            cursor_skip(&rest, pass_plain_lines(rewriter, scan_rest(&rest)));
        const uint8_t *start = rest.at;
        scan_line(&rest);
        if (rest.at > start &&
            !take_line(rewriter, (struct bytes){start, (size_t)(rest.at - start)}, error))
            return false;
    }
    return check_memory(rewriter, error);
}

bool rewriter_finish(struct rewriter *rewriter, struct symd_error *error)
{
    struct bytes last = {(uint8_t *)rewriter->unfinished.data, rewriter->unfinished.length};
    rewriter->unfinished.length = 0;
    return (!last.size || read_line(rewriter, last, error)) &&
           rewriter_pause(rewriter, false, error);
}

uint64_t rewriter_progress(const struct rewriter *rewriter)
{
    return rewriter->window.text.length ? rewriter->progress + 1 : 0;
}
