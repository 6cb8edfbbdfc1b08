#include "symd/cli/lookup/llvm_format.h"

#include "symd/base/file.h"
#include "symd/base/json.h"
#include "symd/base/scan.h"

#include <inttypes.h>
#include <stdio.h>

static const struct symd_result no_result;
static const struct symd_frame no_frame;

static const char *or_else(const char *string, const char *fallback)
{
    return string && *string ? string : fallback;
}

static const struct symd_frame *outer_frame(const struct symd_result *result)
{
    return result->frame_count ? symd_result_frame(result, result->frame_count - 1) : &no_frame;
}

static size_t shown_count(const struct llvm_style *style, const struct symd_result *result)
{
    return style->inlines && result->frame_count ? result->frame_count : 1;
}

static const struct symd_result *result_of(const struct llvm_answer *answer)
{
    return answer->result ? answer->result : &no_result;
}

static bool is_approximate(const struct llvm_answer *answer, size_t depth)
{
    return answer->approximation && depth == 0;
}

static struct symd_frame shown_frame(const struct llvm_style *style,
                                     const struct llvm_answer *answer, size_t depth)
{
    const struct symd_result *result = result_of(answer);
    struct symd_frame frame = result->frame_count ? *symd_result_frame(result, depth) : no_frame;
    if (is_approximate(answer, depth)) {
        frame.file = answer->approximation->file;
        frame.plain_file_length = answer->approximation->plain_file_length;
        frame.line = answer->approximation->line;
        frame.column = answer->approximation->column;
        frame.discriminator = answer->approximation->discriminator;
    }
    /* Without inlined calls, LLVM's own style pairs the innermost line with the symbol's name. */
    if (!style->inlines && style->output != OUTPUT_GNU) {
        frame.function = outer_frame(result)->function;
        frame.plain_function_length = outer_frame(result)->plain_function_length;
        frame.inlined = false;
    }
    if (style->base_names && frame.file) {
        frame.file = path_base_name(frame.file);
        frame.plain_file_length = 0;
    }
    return frame;
}

static void write_source(struct text *out, const struct llvm_style *style,
                         const struct symd_result *result, size_t depth)
{
    const struct symd_frame *frame = style->context_lines ? symd_result_frame(result, depth) : NULL;
    CLEANUP(file_unmap) struct bytes contents = {0};
    if (!frame || !frame->file || !frame->line || !file_map(frame->file, &contents, NULL))
        return;
    uint64_t first = frame->line - min_u64(style->context_lines / 2, frame->line - 1);
    uint64_t last = add_saturating(first, style->context_lines - 1);
    int width = snprintf(NULL, 0, "%" PRIu64, last - 1);
    struct cursor source = cursor_at(contents, 0, false);
    for (uint64_t number = 1; number <= last && cursor_left(&source); number++) {
        struct cursor line = scan_line(&source);
        if (number >= first)
            text_format(out, "%*" PRIu64 " %c: %.*s\n", width, number,
                        number == frame->line ? '>' : ' ', (int)cursor_left(&line), line.at);
    }
}

static ALWAYS_INLINE void put_number(struct text *out, const char *lead, uint64_t value)
{
    text_string(out, lead);
    text_decimal(out, value);
}

static bool knows_start(const struct symd_result *result, const struct symd_frame *frame)
{
    return result->symbol && !frame->inlined;
}

static void write_verbose_place(struct text *out, const struct symd_result *result,
                                const struct symd_frame *frame)
{
    text_string(out, "  Filename: ");
    text_printable(out, or_else(frame->file, "??"));
    if (frame->declaration_line)
        put_number(out, "\n  Function start line: ", frame->declaration_line);
    if (knows_start(result, frame))
        text_format(out, "\n  Function start address: 0x%" PRIx64, result->symbol_address);
    put_number(out, "\n  Line: ", frame->line);
    put_number(out, "\n  Column: ", frame->column);
    if (frame->discriminator)
        put_number(out, "\n  Discriminator: ", frame->discriminator);
}

static void write_place(struct text *out, const struct llvm_style *style,
                        const struct symd_frame *frame, bool is_guess)
{
    text_measured(out, or_else(frame->file, "??"), frame->plain_file_length);
    put_number(out, ":", frame->line);
    if (style->output == OUTPUT_LLVM)
        put_number(out, ":", frame->column);
    if (is_guess)
        text_string(out, " (approximate)");
    if (style->output != OUTPUT_LLVM && frame->discriminator) {
        put_number(out, " (discriminator ", frame->discriminator);
        text_char(out, ')');
    }
}

static void write_code(struct text *out, const struct llvm_style *style,
                       const struct llvm_answer *answer)
{
    const struct symd_result *result = result_of(answer);
    for (size_t depth = 0; depth < shown_count(style, result); depth++) {
        struct symd_frame frame = shown_frame(style, answer, depth);
        if (style->functions) {
            if (depth && style->pretty)
                text_string(out, " (inlined by) ");
            text_measured(out, or_else(frame.function, "??"), frame.plain_function_length);
            text_string(out, style->pretty ? " at " : "\n");
        }
        if (style->verbose)
            write_verbose_place(out, result, &frame);
        else
            write_place(out, style, &frame, is_approximate(answer, depth));
        if (style->verbose && is_approximate(answer, depth))
            text_string(out, "\n  Approximate: true");
        text_char(out, '\n');
        write_source(out, style, result, depth);
    }
}

static uint64_t data_start(const struct llvm_answer *answer, const struct symd_result *result)
{
    return result->symbol ? result->symbol_address + answer->adjustment : 0;
}

static void write_data(struct text *out, const struct llvm_answer *answer,
                       const struct symd_result *result)
{
    const struct symd_frame *frame = outer_frame(result);
    text_printable(out, or_else(frame->function, "??"));
    put_number(out, "\n", data_start(answer, result));
    put_number(out, " ", result->symbol_size);
    text_char(out, '\n');
    bool is_variable = frame->file && !frame->declaration_line;
    text_printable(out, is_variable ? frame->file : "??");
    if (is_variable)
        put_number(out, ":", frame->line);
    text_string(out, is_variable ? "\n" : ":?\n");
}

static void write_json_code(struct json_writer *json, const struct llvm_style *style,
                            const struct llvm_answer *answer)
{
    const struct symd_result *result = answer->result;
    json_begin_array(json, "Symbol");
    for (size_t depth = 0; depth < shown_count(style, result); depth++) {
        struct symd_frame frame = shown_frame(style, answer, depth);
        AUTO_TEXT struct text source = {0};
        write_source(&source, style, result, depth);
        json_begin_object(json, NULL);
        if (is_approximate(answer, depth))
            json_put_bool(json, "Approximate", true);
        json_put_number(json, "Column", frame.column);
        json_put_number(json, "Discriminator", frame.discriminator);
        json_put_string(json, "FileName", or_else(frame.file, ""));
        json_put_string(json, "FunctionName", or_else(style->functions ? frame.function : "", ""));
        json_put_number(json, "Line", frame.line);
        if (source.length)
            json_put_string(json, "Source", text_terminated(&source));
        if (knows_start(result, &frame))
            json_put_address(json, "StartAddress", result->symbol_address);
        else
            json_put_string(json, "StartAddress", "");
        json_put_string(json, "StartFileName", "");
        json_put_number(json, "StartLine", frame.declaration_line);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_json_error(struct json_writer *json, const char *message)
{
    json_begin_object(json, "Error");
    json_put_string(json, "Message", message);
    json_end_object(json);
}

/* Members come in alphabetical order, as LLVM writes them. */
static void write_json(struct json_writer *json, const struct llvm_style *style,
                       const struct llvm_answer *answer)
{
    const struct symd_result *result = answer->result;
    json_begin_object(json, NULL);
    json_put_address(json, "Address", answer->address);
    if (!result) {
        write_json_error(json, answer->problem);
    } else if (answer->question == LLVM_DATA) {
        json_begin_object(json, "Data");
        json_put_string(json, "Name", or_else(outer_frame(result)->function, ""));
        json_put_address(json, "Size", result->symbol_size);
        json_put_address(json, "Start", data_start(answer, result));
        json_end_object(json);
    } else if (answer->question == LLVM_FRAME) {
        json_begin_array(json, "Frame");
        json_end_array(json);
    }
    json_put_string(json, "ModuleName", answer->module);
    if (result && answer->question == LLVM_CODE)
        write_json_code(json, style, answer);
    json_end_object(json);
}

void format_llvm(struct text *out, const struct llvm_style *style, const struct llvm_answer *answer)
{
    if (style->output == OUTPUT_JSON) {
        write_json(&(struct json_writer){.out = out}, style, answer);
        return;
    }
    if (style->addresses) {
        text_hex(out, answer->address, 0);
        text_string(out, style->pretty ? ": " : "\n");
    }
    if (answer->question == LLVM_CODE)
        write_code(out, style, answer);
    else if (answer->question == LLVM_DATA)
        write_data(out, answer, result_of(answer));
    else
        text_string(out, "??\n"); /* no local variable is known */
    if (style->output == OUTPUT_LLVM)
        text_char(out, '\n');
}

void format_llvm_rubbish(struct text *out, const struct llvm_style *style, const char *line)
{
    if (style->output != OUTPUT_JSON) {
        text_printable(out, line);
        text_char(out, '\n');
        return;
    }
    AUTO_FREE char *message = string_format("unable to parse arguments: %s", line);
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    write_json_error(&json, message);
    json_put_string(&json, "ModuleName", "");
    json_end_object(&json);
}
