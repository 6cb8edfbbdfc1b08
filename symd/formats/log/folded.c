/* Folded stacks, root first, in which some frames are addresses: app;0x55d0c0a01200;work 12 */
#include "symd/formats/log/form.h"

static void write_frame(struct text *out, const struct log_frame *frame,
                        const struct log_answer *answer)
{
    (void)frame;
    for (size_t depth = answer->result->frame_count; depth-- > 0;) {
        size_t start = out->length;
        write_function(out, symd_result_frame(answer->result, depth));
        for (size_t i = start; i < out->length; i++)
            if (out->data[i] == ';') /* as in [u8; 2] */
                out->data[i] = ',';
        text_string(out, depth ? ";" : "");
    }
}

static const struct log_form folded = {
    .name = "folded",
    .grouping = GROUPED_BY_LINE,
    .starts_exact = true,
    .is_root_first = true,
    .is_sample = true,
    .may_have_gaps = true,
    .write = write_frame,
};

/* 0xADDRESS, the same without 0x if it is long, or DTrace's MODULE`0xADDRESS. */
static bool scan_frame(struct cursor text, struct log_frame *frame)
{
    const size_t shortest_bare = 12;
    struct cursor bare = text;
    if (cursor_left(&bare) >= shortest_bare && scan_number(&bare, 16, &frame->address) &&
        !cursor_left(&bare))
        return frame->has_address = true;
    if (!cut_hex(&text, &frame->address))
        return false;
    frame->has_address = !cursor_left(&text) || cut_ending(&text, "`");
    frame->module = scan_rest(&text);
    return frame->has_address;
}

bool read_folded(struct log_reader *reader, struct cursor line)
{
    if (!cut_while(&line, is_digit).size || !cut_while(&line, is_blank).size)
        return false;
    bool has_address = false;
    while (cursor_left(&line)) {
        struct log_frame frame = {.form = &folded, .role = ROLE_EITHER, .start = line.at};
        frame.replaced = scan_until(&line, ";");
        cursor_skip(&line, cursor_left(&line) ? 1 : 0);
        if (!scan_frame(cursor_at(frame.replaced, 0, false), &frame)) {
            frame.is_complete = true;
            frame.module = (struct bytes){0};
            frame.symbol = frame.replaced;
        }
        has_address |= frame.has_address;
        add_frame(reader, &frame);
    }
    if (!has_address)
        reader->frames.count = 0;
    return has_address;
}
