/*
 * Rust's std and the backtrace crate. Only the full format has addresses:
 *
 *       3:     0x55d0c0a01139 - <unknown>
 *       4:     0x7f4e0036024a - __libc_start_call_main
 *                                   at ./csu/../sysdeps/nptl/libc_start_call_main.h:58:16
 */
#include "symd/formats/log/form.h"

enum {
    NUMBER_WIDTH = 4
};

static void write_number(struct text *out, const struct log_frame *frame, uint64_t number)
{
    text_format(out, "%*llu", (int)frame->number_text.size, (unsigned long long)number);
}

static void write_frame(struct text *out, const struct log_frame *frame,
                        const struct log_answer *answer)
{
    for (size_t depth = 0; depth < answer->result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(answer->result, depth);
        if (depth)
            write_repeat(out, frame, answer->number + depth);
        text_printable(out, call->function ? call->function : "<unknown>");
        if (call->line)
            write_place(out, "\n                               at ", call, true);
    }
}

static const struct log_form rust = {
    .name = "rust",
    .grouping = GROUPED_BY_NUMBER,
    .has_exact_names = true,
    .numbers_inlined_calls = true,
    .write = write_frame,
    .write_number = write_number,
};

/* Takes "   3: " off the end. */
static bool cut_number(struct cursor before, struct log_frame *frame)
{
    if (!cut_while(&before, is_blank).size || !cut_ending(&before, ":"))
        return false;
    const uint8_t *end = before.end;
    struct cursor digits = cursor_at(cut_while(&before, is_digit), 0, false);
    while (end - before.end < NUMBER_WIDTH && cut_ending(&before, " "))
        continue;
    frame->start = before.end;
    frame->number_text = between(before.end, end);
    return scan_number(&digits, 10, &frame->number);
}

bool read_rust(struct log_reader *reader, struct cursor line)
{
    for (struct cursor rest = line; scan_past(&rest, " - ");) {
        struct log_frame frame = {.form = &rust, .role = ROLE_RETURN};
        struct cursor before = {line.at, rest.at - strlen(" - "), false, false};
        if (!cut_hex(&before, &frame.address) || !cut_number(before, &frame))
            continue;
        frame.replaced = frame.symbol = scan_rest(&rest);
        if (scan_literal(&rest, "<unknown>") || scan_literal(&rest, "<unresolved>")) {
            frame.replaced = between(frame.symbol.data, rest.at);
            frame.symbol = (struct bytes){0};
        }
        frame.has_address = true;
        frame.is_complete = frame.address == 0;
        reader->awaits_panic_frames = false;
        return add_frame(reader, &frame);
    }
    return false;
}

static bool is_place(struct cursor line)
{
    return ends_with_line_number(line) && (holds(line, "  at ") || scan_literal(&line, "at "));
}

bool read_rust_remark(struct log_reader *reader, struct cursor line)
{
    if (is_place(line))
        return add_remark(reader, REMARK_PLACE);
    struct cursor rest = line;
    if (cut_ending(&rest, "tack backtrace:")) {
        reader->awaits_panic_frames = cut_ending(&rest, "s"); /* anyhow's has a capital */
        return add_remark(reader, REMARK_HEADING);
    }
    if (holds(line, "run with `RUST_BACKTRACE=1`"))
        return add_remark(reader, REMARK_NO_TRACE);
    bool is_empty = reader->awaits_panic_frames && holds(line, "run with `RUST_BACKTRACE=full`");
    struct log_frame first = {0};
    bool is_nameless = scan_to(&rest, "<unknown>") &&
                       cut_number((struct cursor){line.at, rest.at, false, false}, &first) &&
                       first.number == 0;
    enum log_remark remark = reader->awaits_panic_frames ? REMARK_SHORT_TRACE : REMARK_NO_ADDRESSES;
    if (is_empty || holds(line, " 0: ") || is_nameless)
        reader->awaits_panic_frames = false;
    return (is_empty || is_nameless) && add_remark(reader, remark);
}
