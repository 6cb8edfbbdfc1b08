/*
 * The forms whose frames start with "#N":
 *
 *     #1  0x000055d0c0a01139 in ?? () from /lib/libz.so.1              gdb
 *     #1 0x55d0c0a01138  (/bin/app+0x1138) (BuildId: 1a2b)             the sanitizers
 *     #1 <null> <null> (app+0x1138)                                    ThreadSanitizer
 *     #1  0x000055d0c0a01139 n/a (app + 0x1139)                        systemd-coredump
 */
#include "symd/formats/log/form.h"

/* gdb and systemd pad to two digits. */
static void write_number(struct text *out, const struct log_frame *frame, uint64_t number)
{
    text_format(out, "%-*llu ", (int)frame->number_text.size - 1, (unsigned long long)number);
}

static void write_gdb(struct text *out, const struct log_frame *frame,
                      const struct log_answer *answer)
{
    for (size_t depth = 0; depth < answer->result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(answer->result, depth);
        if (depth) {
            text_string(out, "\n#");
            write_number(out, frame, answer->number + depth);
        }
        write_function(out, call);
        text_string(out, " ()");
        if (!write_place(out, " at ", call, false) && frame->module.size) {
            text_string(out, " from ");
            write_bytes(out, frame->module);
        }
    }
}

static void write_sanitizer(struct text *out, const struct log_frame *frame,
                            const struct log_answer *answer)
{
    struct bytes module =
        between(frame->module.data - 1, frame->replaced.data + frame->replaced.size);
    for (size_t depth = 0; depth < answer->result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(answer->result, depth);
        if (depth)
            write_repeat(out, frame, answer->number + depth);
        text_string(out, frame->has_address ? " in " : "");
        write_function(out, call);
        if (!write_place(out, " ", call, true) || !frame->has_address) {
            text_string(out, call->file || frame->has_address ? " " : " <null> ");
            write_bytes(out, module);
        }
    }
}

static void write_systemd(struct text *out, const struct log_frame *frame,
                          const struct log_answer *answer)
{
    for (size_t depth = 0; depth < answer->result->frame_count; depth++) {
        const struct symd_frame *call = symd_result_frame(answer->result, depth);
        if (depth)
            write_repeat(out, frame, answer->number + depth);
        write_function(out, call);
        write_bytes(out,
                    between(frame->module.data - 2, frame->replaced.data + frame->replaced.size));
        write_place(out, " at ", call, false);
    }
}

static const struct log_form gdb = {
    .name = "gdb",
    .grouping = GROUPED_BY_NUMBER,
    .starts_exact = true,
    .numbers_inlined_calls = true,
    .write = write_gdb,
    .write_number = write_number,
};

static const struct log_form sanitizer = {
    .name = "sanitizer",
    .family = &gdb,
    .grouping = GROUPED_BY_NUMBER,
    .starts_exact = true,
    .may_have_gaps = true,
    .numbers_inlined_calls = true,
    .write = write_sanitizer,
    .write_number = write_number,
};

static const struct log_form systemd = {
    .name = "systemd-coredump",
    .family = &gdb,
    .grouping = GROUPED_BY_NUMBER,
    .starts_exact = true,
    .numbers_inlined_calls = true,
    .write = write_systemd,
    .write_number = write_number,
};

/* Takes "(MODULE" off the end. The module's name may have brackets of its own. */
static bool cut_module(struct cursor *text, struct log_frame *frame)
{
    const uint8_t *end = text->end;
    for (size_t depth = 1; depth && cursor_left(text); text->end--) {
        depth += text->end[-1] == ')';
        depth -= text->end[-1] == '(';
        if (!depth)
            frame->module = between(text->end, end);
    }
    return frame->module.size;
}

static bool scan_sanitizer(struct cursor rest, struct log_frame *frame)
{
    frame->replaced = scan_rest(&rest);
    struct cursor ending = rest;
    if (scan_to(&ending, " (BuildId: ")) {
        rest.end = ending.at;
        scan_literal(&ending, " (BuildId: ");
        scan_build_id(&ending, &frame->id);
    }
    if (!cut_ending(&rest, ")") || !cut_hex(&rest, &frame->offset) || !cut_ending(&rest, "+") ||
        !cut_module(&rest, frame))
        return false;
    cut_while(&rest, is_blank);
    frame->is_complete = ends_with_line_number(rest);
    cut_ending(&rest, " <null>");
    scan_blanks(&rest);
    scan_literal(&rest, "in ");
    if (!scan_literal(&rest, "<null>"))
        frame->symbol = scan_rest(&rest);
    frame->form = &sanitizer;
    frame->role = ROLE_CALL;
    frame->addressing = ADDRESSING_ELF;
    return true;
}

static bool scan_systemd(const struct log_reader *reader, struct cursor rest,
                         struct log_frame *frame)
{
    scan_blanks(&rest);
    frame->replaced = scan_rest(&rest);
    if (!cut_ending(&rest, ")") || !cut_hex(&rest, &frame->offset) || !cut_ending(&rest, " + ") ||
        !cut_module(&rest, frame) || !cut_ending(&rest, " "))
        return false;
    struct cursor module = cursor_at(frame->module, 0, false);
    cut_ending(&module, " (deleted)");
    frame->module = scan_rest(&module);
    frame->is_complete = bytes_are(frame->module, "n/a");
    if (!bytes_are(scan_rest(&rest), "n/a"))
        frame->symbol = scan_rest(&rest);
    vector_each(known, &reader->modules) {
        const char *slash = strrchr(known->name, '/');
        if (bytes_are(frame->module, known->name) || (slash && bytes_are(frame->module, slash + 1)))
            frame->id = known->id;
    }
    frame->form = &systemd;
    frame->addressing = ADDRESSING_FROM_BASE;
    return true;
}

static bool scan_gdb(struct cursor rest, struct log_frame *frame)
{
    if (!scan_literal(&rest, " in "))
        return false;
    frame->replaced = scan_rest(&rest);
    struct cursor name = rest;
    if (scan_past(&rest, " () from ")) {
        frame->module = scan_rest(&rest);
        name.end = rest.at - strlen(" from ");
    }
    if (!cut_ending(&name, " ()"))
        return false;
    if (!bytes_are(scan_rest(&name), "??"))
        frame->symbol = scan_rest(&name);
    frame->is_complete = frame->address == 0;
    return true;
}

static bool scan_frame(const struct log_reader *reader, struct cursor rest, struct log_frame *frame)
{
    frame->start = rest.at - 1;
    const uint8_t *digits = rest.at;
    if (!scan_number(&rest, 10, &frame->number) || !scan_blanks(&rest))
        return false;
    frame->number_text = between(digits, rest.at);
    frame->has_address = scan_hex(&rest, &frame->address);
    const struct log_frame plain = *frame;
    if (scan_sanitizer(rest, frame))
        return true;
    *frame = plain;
    if (plain.has_address && scan_systemd(reader, rest, frame))
        return true;
    *frame = plain;
    if (plain.has_address && scan_gdb(rest, frame))
        return true;

    /* One that needs nothing still has a number to keep in step. */
    *frame = plain;
    frame->is_complete = true;
    frame->ends_handler = scan_literal(&rest, "<signal handler called>");
    return plain.has_address || frame->ends_handler ||
           (ends_with_line_number(rest) && holds(rest, ") at "));
}

bool read_numbered(struct log_reader *reader, struct cursor line)
{
    /* The prefix may have such a number too, as in Docker's builds, so the last one wins. */
    enum {
        MOST_TRIES = 8
    };
    struct log_frame found = {0};
    for (size_t tries = 0; tries < MOST_TRIES && !found.has_address && scan_past(&line, "#");) {
        struct log_frame frame = {.form = &gdb, .role = ROLE_RETURN};
        tries += is_digit(scan_peek(&line));
        if (scan_frame(reader, line, &frame))
            found = frame;
    }
    return found.form && add_frame(reader, &found);
}

/* "Module NAME with build-id HEX", or in version 249 "Found module NAME with build-id: HEX". */
bool read_systemd_module(struct log_reader *reader, struct cursor line)
{
    if (holds(line, " dumped core.")) {
        forget_modules(reader);
        return add_remark(reader, REMARK_CONTEXT);
    }
    if (!scan_past(&line, "odule "))
        return false;
    struct cursor name = line;
    struct build_id id;
    if (!scan_to(&line, " with build-id"))
        return false;
    name.end = line.at;
    cut_ending(&name, " (deleted)");
    scan_literal(&line, " with build-id");
    scan_char(&line, ':');
    if (!scan_blanks(&line) || !scan_build_id(&line, &id))
        return false;
    add_module(reader, UINT64_MAX, scan_rest(&name), &id);
    return add_remark(reader, REMARK_CONTEXT);
}
