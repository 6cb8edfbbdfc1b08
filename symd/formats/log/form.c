#include "symd/formats/log/form.h"

void forget_modules(struct log_reader *reader)
{
    vector_each(module, &reader->modules)
        free(module->name);
    reader->modules.count = reader->mappings.count = 0;
}

void add_module(struct log_reader *reader, uint64_t number, struct bytes name,
                const struct build_id *id)
{
    if (reader->modules.count == LOG_MOST_MODULES)
        forget_modules(reader);
    char *copy = strndup((const char *)name.data, name.size);
    if (!copy || !vector_push(&reader->modules, {number, copy, *id})) {
        free(copy);
        reader->failed = true;
    }
}

static bool is_hex_digit(int c)
{
    return hex_digit_value((char)c) >= 0;
}

bool cut_hex(struct cursor *text, uint64_t *number)
{
    struct cursor rest = *text;
    struct cursor digits = cursor_at(cut_while(&rest, is_hex_digit), 0, false);
    if (!cut_ending(&rest, "0x") || !scan_number(&digits, 16, number))
        return false;
    *text = rest;
    return true;
}

bool scan_build_id(struct cursor *text, struct build_id *id)
{
    struct build_id_text digits = {0};
    struct cursor ahead = *text;
    for (size_t i = 0; i < sizeof digits.hex - 1 && is_hex_digit(scan_peek(&ahead)); i++)
        digits.hex[i] = (char)cursor_u8(&ahead);
    *id = build_id_parse(digits.hex);
    if (id->size)
        *text = ahead;
    return id->size;
}

bool ends_with_line_number(struct cursor text)
{
    return cut_while(&text, is_digit).size && cut_ending(&text, ":");
}

void write_function(struct text *out, const struct symd_frame *call)
{
    text_printable(out, call->function ? call->function : "??");
}

bool write_place(struct text *out, const char *lead, const struct symd_frame *call,
                 bool wants_column)
{
    if (!call->file)
        return false;
    text_string(out, lead);
    text_printable(out, call->file);
    text_char(out, ':');
    text_decimal(out, call->line);
    if (wants_column && call->line && call->column) {
        text_char(out, ':');
        text_decimal(out, call->column);
    }
    return true;
}

void write_repeat(struct text *out, const struct log_frame *frame, uint64_t number)
{
    const uint8_t *rest = frame->start;
    text_char(out, '\n');
    if (frame->number_text.size) {
        write_bytes(out, between(rest, frame->number_text.data));
        frame->form->write_number(out, frame, number);
        rest = frame->number_text.data + frame->number_text.size;
    }
    write_bytes(out, between(rest, frame->replaced.data));
}
