/*
 * glibc's backtrace_symbols(), and backtrace_symbols_fd(), which leaves out the space:
 *
 *     ./app(+0x1139) [0x55d0c0a01139]
 *     /lib/libc.so.6(__libc_start_main+0x85) [0x7f4e00360305]
 *     ./app() [0x401139]            ./app[0x401139]            [0x401139]
 */
#include "symd/formats/log/form.h"

static void write_frame(struct text *out, const struct log_frame *frame,
                        const struct log_answer *answer)
{
    const struct symd_result *result = answer->result;
    const uint8_t *end = frame->replaced.data + frame->replaced.size;
    const uint8_t *address = memrchr(frame->replaced.data, '[', frame->replaced.size);
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(result, depth);
        if (depth)
            write_repeat(out, frame, 0);
        text_char(out, '(');
        write_function(out, call);
        if (!call->inlined && result->symbol) {
            text_char(out, '+');
            text_hex(out, answer->address - result->symbol_address, 0);
        }
        text_string(out, address > frame->start && address[-1] == ' ' ? ") " : ")");
        write_bytes(out, between(address, end));
        write_place(out, " at ", call, false);
    }
}

static const struct log_form glibc = {
    .name = "glibc",
    .grouping = GROUPED_BY_NEARNESS,
    .longest_gap = 2,
    .write = write_frame,
};

/* A static program's frames have no name, and any message may end in a bracketed number. */
static const struct log_form nameless = {
    .name = "glibc",
    .family = &glibc,
    .grouping = GROUPED_BY_NEARNESS,
    .longest_gap = 2,
    .is_tentative = true,
    .write = write_frame,
};

static bool is_in_path(int c)
{
    return !is_blank(c);
}

static bool is_in_symbol(int c)
{
    return c != '(' && !is_blank(c);
}

/* Takes "(SYMBOL+0x1c)", "(+0x1139)" or "()" off the end. */
static bool cut_symbol(struct cursor *text, struct log_frame *frame)
{
    struct cursor rest = *text;
    cut_ending(&rest, " ");
    if (!cut_ending(&rest, ")"))
        return false;
    uint64_t offset;
    bool has_offset = cut_hex(&rest, &offset) && cut_ending(&rest, "+");
    struct bytes symbol = cut_while(&rest, is_in_symbol);
    if (!cut_ending(&rest, "("))
        return false;
    if (has_offset && symbol.size) {
        frame->symbol = symbol;
    } else if (has_offset) {
        frame->offset = offset;
        frame->addressing = ADDRESSING_ELF;
    }
    *text = rest;
    return true;
}

bool read_glibc(struct log_reader *reader, struct cursor line)
{
    struct log_frame frame = {.role = ROLE_RETURN, .has_address = true};
    struct cursor rest = line;
    if (!cut_ending(&rest, "]") || !cut_hex(&rest, &frame.address) || !cut_ending(&rest, "["))
        return false;
    bool has_symbol = cut_symbol(&rest, &frame);
    frame.replaced = between(rest.end, line.end);
    /* Only without a prefix is it known where a path with spaces starts. */
    bool is_all_path = scan_peek(&line) == '/' || bytes_start_with(scan_rest(&line), "./");
    frame.module = is_all_path && has_symbol ? scan_rest(&rest) : cut_while(&rest, is_in_path);
    frame.start = frame.module.data;
    bool is_sure = has_symbol || (frame.module.size && memchr(frame.start, '/', frame.module.size));
    frame.form = is_sure ? &glibc : &nameless;
    return add_frame(reader, &frame);
}
