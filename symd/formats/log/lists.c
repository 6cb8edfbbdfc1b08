/*
 * Plain lists of addresses.
 *
 *     Backtrace: 0x1138 0x11ff /lib/libc.so.6+0x27249     Seastar, or one a line under the heading
 *     Backtrace: 0x400d1139:0x3ffb1f60 0x400d11ff:0x3ffb1f80            ESP-IDF, as PC:SP
 *         55d0c0a01139                                    bpftrace's ustack(raw); else with 0x
 *         8f1c...40 digits...2e7a 0x1139                  bpftrace's ustack(build_id)
 */
#include "symd/formats/log/form.h"

enum {
    SHORTEST_BARE_ADDRESS = 6,
    PADDED_ID_SIZE = 20,
};

/* As addr2line -p writes, which is what both projects decode with. */
static void write_calls(struct text *out, const struct symd_result *result)
{
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(result, depth);
        text_string(out, depth ? "\n (inlined by) " : ": ");
        write_function(out, call);
        write_place(out, " at ", call, false);
    }
}

static void write_after(struct text *out, const struct log_frame *frame,
                        const struct log_answer *answer)
{
    (void)frame;
    write_calls(out, answer->result);
}

static void write_below(struct text *out, const struct log_frame *frame,
                        const struct log_answer *answer)
{
    text_char(out, '\n');
    if (frame->module.size) {
        write_bytes(out, frame->module);
        text_char(out, '+');
    }
    text_hex(out, frame->has_address ? frame->address : frame->offset, 0);
    write_calls(out, answer->result);
}

static void write_bpftrace(struct text *out, const struct log_frame *frame,
                           const struct log_answer *answer)
{
    const struct symd_result *result = answer->result;
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(result, depth);
        if (depth)
            write_repeat(out, frame, 0);
        text_string(out, call->inlined ? "[inlined] " : "");
        write_function(out, call);
        if (!call->inlined && result->symbol) {
            text_char(out, '+');
            text_decimal(out, answer->address - result->symbol_address);
        }
        write_place(out, "@", call, false);
    }
}

static const struct log_form seastar = {
    .name = "seastar", .grouping = GROUPED_BY_LINE, .write = write_below};

static const struct log_form seastar_listed = {
    .name = "seastar", .grouping = GROUPED_BY_NEARNESS, .longest_gap = 1, .write = write_after};

static const struct log_form esp_idf = {
    .name = "esp-idf", .grouping = GROUPED_BY_LINE, .write = write_below};

static const struct log_form bpftrace = {
    .name = "bpftrace",
    .grouping = GROUPED_BY_NEARNESS,
    .longest_gap = 1,
    .starts_exact = true,
    .is_sample = true,
    .may_have_gaps = true,
    .is_tentative = true,
    .write = write_bpftrace,
};

/* Seastar takes the slide off, and one byte. Others who use its heading do neither. */
static bool scan_seastar(struct cursor word, struct log_frame *frame)
{
    frame->role = ROLE_EITHER;
    frame->addressing = ADDRESSING_ELF;
    if (!cut_hex(&word, &frame->offset))
        return false;
    if (!cursor_left(&word) && frame->offset >> 32) {
        frame->addressing = ADDRESSING_UNKNOWN;
        frame->has_address = true;
        frame->address = frame->offset;
    }
    if (cut_ending(&word, "+"))
        frame->module = scan_rest(&word);
    return frame->module.size || !cursor_left(&word);
}

/* Its addresses have been moved into their calls already. Some versions join the pairs. */
static bool read_esp_idf(struct log_reader *reader, struct cursor rest, struct log_frame frame)
{
    frame.form = &esp_idf;
    frame.role = ROLE_EXACT;
    frame.addressing = ADDRESSING_ELF;
    while (scan_hex(&rest, &frame.offset) && scan_literal(&rest, ":0x")) {
        cursor_skip(&rest, strlen("3ffb1f60"));
        scan_blanks(&rest);
        add_frame(reader, &frame);
    }
    return reader->frames.count;
}

bool read_list_heading(struct log_reader *reader, struct cursor line)
{
    const struct log_frame blank = {.form = &seastar, .start = line.at, .replaced = {line.end, 0}};
    struct cursor rest = line;
    if (!scan_past(&rest, "Backtrace:"))
        return false;
    if (!cursor_left(&rest)) {
        reader->is_in_list = true;
        return add_remark(reader, REMARK_HEADING);
    }
    scan_blanks(&rest);
    if (read_esp_idf(reader, rest, blank))
        return true;
    for (struct log_frame frame = blank;
         scan_seastar(cursor_at(scan_until(&rest, " \t"), 0, false), &frame); frame = blank) {
        add_frame(reader, &frame);
        scan_blanks(&rest);
    }
    struct build_id id;
    rest = line;
    if (scan_past(&rest, "(BuildId: ") && scan_build_id(&rest, &id))
        vector_each(frame, &reader->frames)
            if (!frame->module.size && !frame->has_address)
                frame->id = id;
    return reader->frames.count;
}

static bool is_in_word(int c)
{
    return !is_blank(c);
}

/* NAME+DECIMAL, where bpftrace found a symbol itself. */
static bool is_named(struct cursor word)
{
    return cut_while(&word, is_digit).size && cut_ending(&word, "+") && cursor_left(&word);
}

static bool scan_bare_address(struct cursor word, uint64_t *address)
{
    return (scan_literal(&word, "0x") || cursor_left(&word) >= SHORTEST_BARE_ADDRESS) &&
           scan_number(&word, 16, address) && !cursor_left(&word);
}

bool read_listed(struct log_reader *reader, struct cursor line)
{
    struct log_frame frame = {.form = &bpftrace, .role = ROLE_RETURN};
    struct cursor rest = line;
    struct cursor word = cursor_at(cut_while(&rest, is_in_word), 0, false);
    frame.start = word.at;
    struct cursor before = rest;
    cut_ending(&before, " ");
    struct cursor id = cursor_at(cut_while(&before, is_in_word), 0, false);
    if (cursor_left(&id) == 2 * (size_t)PADDED_ID_SIZE && scan_build_id(&id, &frame.id) &&
        !cursor_left(&id) && scan_hex(&word, &frame.offset) && !cursor_left(&word)) {
        frame.addressing = ADDRESSING_FILE_OFFSET;
        frame.start = before.end;
        frame.replaced = between(frame.start, line.end);
        return add_frame(reader, &frame);
    }
    frame = (struct log_frame){.form = &bpftrace, .role = ROLE_RETURN, .start = frame.start};
    word.at = frame.start;

    /* After a prefix it must be indented, or every message that ends in a number would do. */
    struct bytes indent = cut_while(&rest, is_blank);
    if (cursor_left(&rest) && indent.size < 2 && !bytes_are(indent, "\t"))
        return false;
    if (reader->is_in_list) {
        frame.form = &seastar_listed;
        frame.replaced = (struct bytes){line.end, 0};
        return scan_seastar(word, &frame) && add_frame(reader, &frame);
    }
    frame.replaced = scan_rest(&word);
    frame.has_address = scan_bare_address(word, &frame.address);
    frame.is_complete = !frame.has_address;
    return (frame.has_address || (indent.size && is_named(word))) && add_frame(reader, &frame);
}
