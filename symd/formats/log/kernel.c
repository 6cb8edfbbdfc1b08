/*
 * The kernel's oopses and warnings. The size is the distance to the next symbol, and '?' marks what
 * was only found on the stack. Answers are written as syzkaller writes them.
 *
 *     RIP: 0010:schedule+0x1c/0x40
 *      ? ext4_sync_file+0x8a/0x3d0 [ext4]
 */
#include "symd/formats/log/form.h"

static void write_frame(struct text *out, const struct log_frame *frame,
                        const struct log_answer *answer)
{
    for (size_t depth = 0; depth < answer->result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(answer->result, depth);
        if (call->inlined) {
            write_function(out, call);
        } else {
            /* A Rust or C++ symbol is demangled, but `.cold` and the like are worth keeping. */
            bool is_mangled = call->function && call->linkage_name &&
                              strcmp(call->function, call->linkage_name) != 0;
            if (is_mangled)
                write_function(out, call);
            write_bytes(out, between(frame->replaced.data + (is_mangled ? frame->symbol.size : 0),
                                     frame->replaced.data + frame->replaced.size));
        }
        write_place(out, " ", call, false);
        text_string(out, call->inlined ? " [inline]\n" : "");
    }
}

static const struct log_form kernel = {
    .name = "kernel",
    .grouping = GROUPED_BY_NEARNESS,
    .longest_gap = 40, /* the registers come between the first frame and the rest */
    .write = write_frame,
};

static bool is_in_symbol(int c)
{
    return is_digit(c) || is_lower(c) || is_upper(c) || c == '_' || c == '.' || c == '$';
}

static bool is_where_it_stopped(struct cursor before)
{
    static const char *const marks[] = {"IP: ", "pc : ", "PC is at ", "NIP ", "WARNING: "};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (holds(before, marks[i]))
            return true;
    return false;
}

bool read_kernel(struct log_reader *reader, struct cursor line)
{
    struct log_frame frame = {.form = &kernel};
    struct cursor rest = line;
    if (!scan_to(&rest, "+0x"))
        return false;
    struct cursor before = {line.at, rest.at, false, false};
    frame.symbol = cut_while(&before, is_in_symbol);
    if (!frame.symbol.size || !scan_char(&rest, '+') || !scan_hex(&rest, &frame.offset) ||
        !scan_char(&rest, '/') || !scan_hex(&rest, &frame.symbol_size) || !frame.symbol_size)
        return false;
    struct cursor module = rest;
    if (scan_literal(&module, " [")) {
        struct bytes name = scan_until(&module, " ]");
        if (scan_char(&module, ' '))
            scan_build_id(&module, &frame.id);
        if (scan_char(&module, ']')) {
            frame.module = name;
            rest = module;
        }
    }
    frame.start = frame.symbol.data;
    frame.replaced = between(frame.start, rest.at);
    frame.is_complete = ends_with_line_number(rest);
    frame.role = frame.offset && !is_where_it_stopped(before) ? ROLE_RETURN : ROLE_EXACT;
    return add_frame(reader, &frame);
}
