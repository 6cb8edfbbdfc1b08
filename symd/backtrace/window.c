#include "symd/backtrace/window.h"

#include "symd/base/ascii.h"
#include "symd/base/scan.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_OPEN_TRACES = 64,
    PLACE_LOOKS_BACK = 4, /* frames */
};

static bool is_time(struct bytes word)
{
    for (size_t i = 1; i + 1 < word.size; i++)
        if ((word.data[i] == ':' || word.data[i] == '.') && is_digit(word.data[i - 1]) &&
            is_digit(word.data[i + 1]))
            return true;
    return false;
}

static uint64_t speaker_of(struct bytes prefix)
{
    uint64_t hash = 0;
    for (struct cursor rest = cursor_at(prefix, 0, false); cursor_left(&rest);) {
        struct bytes word = scan_until(&rest, " \t");
        cursor_skip(&rest, 1);
        if (word.size && !is_time(word))
            hash = hash_u64(hash + hash_bytes(word.data, word.size));
    }
    return hash;
}

static uint64_t lines_between(struct line_position earlier, struct line_position later)
{
    return later.line == earlier.line ? later.piece - earlier.piece : later.line - earlier.line;
}

static const struct log_form *family_of(const struct log_form *form)
{
    return form->family ? form->family : form;
}

static bool may_continue(const struct window *window, const struct trace *trace,
                         const struct log_frame *frame, struct line_position position)
{
    const struct log_form *form = frame->form;
    if (!trace->frame_count || family_of(trace->form) != family_of(form))
        return false;
    if (form->grouping == GROUPED_BY_NUMBER)
        return frame->number == window->frames.items[trace->last_frame].log.number + 1;
    if (form->grouping == GROUPED_BY_LINE)
        return position.piece == trace->last_position.piece;
    return lines_between(trace->last_position, position) <= form->longest_gap &&
           window->heading.piece < trace->last_position.piece;
}

/* Two processes are seldom loaded within a gigabyte of each other. */
static bool is_near(const struct window *window, const struct trace *trace,
                    const struct log_frame *frame)
{
    const uint32_t ends[] = {trace->first_frame, trace->last_frame};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if ((window->frames.items[ends[i]].log.address - frame->address + (1 << 30)) >> 31 == 0)
            return true;
    return false;
}

static bool had_ended(const struct trace *older, const struct trace *newer)
{
    return older->last_frame < newer->first_frame &&
           (newer->frame_count > 1 || older->form->starts_exact);
}

/* Threads that print at once take turns, so of two that could go on, the one that waited does. */
static struct trace *trace_to_continue(struct window *window, const struct log_frame *frame,
                                       uint64_t speaker, struct line_position position)
{
    struct trace *best = NULL;
    int best_score = 0;
    size_t count = window->traces.count;
    size_t most = frame->form->grouping == GROUPED_BY_LINE ? 1 : MOST_OPEN_TRACES;
    for (size_t i = count; i-- > count - min_u64(count, most);) {
        struct trace *trace = &window->traces.items[i];
        bool speaks = trace->speaker == speaker;
        if (!may_continue(window, trace, frame, position) ||
            (best && had_ended(trace, best) && (!speaks || best->speaker == speaker)))
            continue;
        int score = 2 * speaks + is_near(window, trace, frame);
        if (!best || score > best_score ||
            (score == best_score && trace->last_frame < best->last_frame)) {
            best = trace;
            best_score = score;
        }
    }
    return best;
}

static struct trace *add_trace(struct window *window, const struct log_form *form, uint64_t line)
{
    window->failed |=
        !vector_push(&window->traces, {.form = form, .line = line, .first_frame = NO_ID});
    return window->failed ? NULL : vector_last(&window->traces);
}

/* Two names at one address are inlined calls, so their printer had DWARF, even if it gave no line.
 */
static void heed_inlining(struct log_frame *inner, struct log_frame *outer)
{
    if (outer->form->has_exact_names && inner->address == outer->address && outer->symbol.size &&
        !bytes_equal(inner->symbol, outer->symbol))
        inner->is_complete = outer->is_complete = true;
}

void window_add_frame(struct window *window, const struct held_frame *frame, struct bytes prefix,
                      struct line_position position)
{
    const struct log_form *form = frame->log.form;
    uint64_t speaker = form->grouping == GROUPED_BY_LINE ? 0 : speaker_of(prefix);
    struct trace *trace = trace_to_continue(window, &frame->log, speaker, position);
    if (!trace && (trace = add_trace(window, form, position.line)))
        trace->speaker = speaker;
    window->failed |= !vector_reserve(&window->frames, 1);
    if (!trace || window->failed)
        return;
    uint32_t index = (uint32_t)window->frames.count++;
    struct held_frame *held = &window->frames.items[index];
    *held = *frame;
    held->trace = (uint32_t)(trace - window->traces.items);
    held->next = NO_ID;
    if (trace->frame_count++) {
        window->frames.items[trace->last_frame].next = index;
        heed_inlining(&window->frames.items[trace->last_frame].log, &held->log);
        struct trace *other = &window->traces.items[held[-1].trace];
        if (other != trace && other->speaker == trace->speaker)
            other->is_tangled = trace->is_tangled = true;
    } else {
        trace->first_frame = index;
    }
    trace->last_frame = index;
    trace->last_position = position;
    /* Only a frame that needs an answer tells the members of a family apart for sure. */
    if (!frame->log.is_complete && !form->is_tentative)
        trace->form = form;
}

static const char *advice_on(enum log_remark remark)
{
    switch (remark) {
    case REMARK_NO_TRACE:
        return "this panic has no backtrace; run with RUST_BACKTRACE=full";
    case REMARK_SHORT_TRACE:
        return "this backtrace has no addresses to recover names from; run with "
               "RUST_BACKTRACE=full";
    case REMARK_NO_ADDRESSES:
        return "this backtrace has no addresses to recover names from; print the Backtrace itself "
               "with {:#}, as anyhow's error.backtrace(), or the backtrace crate's with {:#?}";
    default:
        return NULL;
    }
}

void window_add_remark(struct window *window, enum log_remark remark, struct line_position position)
{
    if (remark == REMARK_HEADING)
        window->heading = position;
    size_t count = window->frames.count;
    for (size_t i = count;
         remark == REMARK_PLACE && i-- > count - min_u64(count, PLACE_LOOKS_BACK);) {
        struct log_frame *frame = &window->frames.items[i].log;
        if (frame->form->has_exact_names && frame->symbol.size) {
            frame->is_complete = true;
            break;
        }
    }
    struct trace *trace = advice_on(remark) ? add_trace(window, NULL, position.line) : NULL;
    if (trace)
        trace->problem = advice_on(remark);
}

const char *window_string(struct window *window, struct bytes bytes)
{
    char *copy = arena_allocate(&window->strings, bytes.size + 1);
    window->failed |= !copy;
    if (!copy)
        return "";
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

const char *window_format(struct window *window, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return window_string(window, (struct bytes){(uint8_t *)message, strlen(message)});
}

void window_clear(struct window *window)
{
    window->text.length = window->frames.count = window->traces.count = window->sightings.count = 0;
    arena_reset(&window->strings);
}

void window_free(struct window *window)
{
    text_free(&window->text);
    vector_free(&window->frames);
    vector_free(&window->traces);
    vector_free(&window->sightings);
    arena_free(&window->strings);
}
