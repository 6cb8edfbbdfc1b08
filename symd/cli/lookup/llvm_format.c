#include "symd/cli/lookup/llvm_format.h"

#include "symd/base/file.h"
#include "symd/protocol/result_json.h"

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

static struct symd_frame shown_frame(const struct llvm_style *style,
                                     const struct symd_result *result, size_t depth)
{
    struct symd_frame frame = result->frame_count ? *symd_result_frame(result, depth) : no_frame;
    /* Without inlined calls, LLVM's own style pairs the innermost line with the symbol's name. */
    if (!style->inlines && style->output != OUTPUT_GNU) {
        frame.function = outer_frame(result)->function;
        frame.inlined = false;
    }
    if (style->base_names && frame.file)
        frame.file = path_base_name(frame.file);
    return frame;
}

static void write_source(struct text *out, const struct llvm_style *style,
                         const struct symd_result *result, size_t depth)
{
    const struct symd_frame *frame = style->context_lines ? symd_result_frame(result, depth) : NULL;
    int descriptor =
        frame && frame->file && frame->line ? file_open_regular(frame->file, NULL) : -1;
    FILE *source = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!source) {
        close_descriptor(&descriptor);
        return;
    }
    uint64_t first = frame->line - min_u64(style->context_lines / 2, frame->line - 1);
    uint64_t last = add_saturating(first, style->context_lines - 1);
    int width = snprintf(NULL, 0, "%" PRIu64, last - 1);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (uint64_t number = 1; number <= last && getline(&line, &capacity, source) > 0; number++)
        if (number >= first)
            text_format(out, "%*" PRIu64 " %c: %.*s\n", width, number,
                        number == frame->line ? '>' : ' ', (int)strcspn(line, "\r\n"), line);
    fclose(source);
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
                        const struct symd_frame *frame)
{
    text_printable(out, or_else(frame->file, "??"));
    put_number(out, ":", frame->line);
    if (style->output == OUTPUT_LLVM) {
        put_number(out, ":", frame->column);
    } else if (frame->discriminator) {
        put_number(out, " (discriminator ", frame->discriminator);
        text_char(out, ')');
    }
}

static void write_code(struct text *out, const struct llvm_style *style,
                       const struct symd_result *result)
{
    for (size_t depth = 0; depth < shown_count(style, result); depth++) {
        struct symd_frame frame = shown_frame(style, result, depth);
        if (style->functions) {
            if (depth && style->pretty)
                text_string(out, " (inlined by) ");
            text_printable(out, or_else(frame.function, "??"));
            text_string(out, style->pretty ? " at " : "\n");
        }
        if (style->verbose)
            write_verbose_place(out, result, &frame);
        else
            write_place(out, style, &frame);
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

static void write_json_source(struct text *out, const struct llvm_style *style,
                              const struct symd_result *result, size_t depth)
{
    AUTO_TEXT struct text source = {0};
    write_source(&source, style, result, depth);
    if (source.length)
        put_string(out, ",\"Source\":", text_terminated(&source));
}

static void write_json_code(struct text *out, const struct llvm_style *style,
                            const struct symd_result *result)
{
    text_string(out, ",\"Symbol\":[");
    for (size_t depth = 0; depth < shown_count(style, result); depth++) {
        struct symd_frame frame = shown_frame(style, result, depth);
        put_number(out, depth ? ",{\"Column\":" : "{\"Column\":", frame.column);
        put_number(out, ",\"Discriminator\":", frame.discriminator);
        put_string(out, ",\"FileName\":", or_else(frame.file, ""));
        put_string(out, ",\"FunctionName\":", or_else(style->functions ? frame.function : "", ""));
        put_number(out, ",\"Line\":", frame.line);
        write_json_source(out, style, result, depth);
        if (knows_start(result, &frame))
            put_address(out, ",\"StartAddress\":", result->symbol_address);
        else
            text_string(out, ",\"StartAddress\":\"\"");
        put_number(out, ",\"StartFileName\":\"\",\"StartLine\":", frame.declaration_line);
        text_char(out, '}');
    }
    text_char(out, ']');
}

/* Members come in alphabetical order, as LLVM writes them. */
static void write_json(struct text *out, const struct llvm_style *style,
                       const struct llvm_answer *answer)
{
    const struct symd_result *result = answer->result;
    put_address(out, "{\"Address\":", answer->address);
    if (!result) {
        put_string(out, ",\"Error\":{\"Message\":", answer->problem);
        text_char(out, '}');
    } else if (answer->question == LLVM_DATA) {
        put_string(out, ",\"Data\":{\"Name\":", or_else(outer_frame(result)->function, ""));
        put_address(out, ",\"Size\":", result->symbol_size);
        put_address(out, ",\"Start\":", data_start(answer, result));
        text_char(out, '}');
    } else if (answer->question == LLVM_FRAME) {
        text_string(out, ",\"Frame\":[]");
    }
    put_string(out, ",\"ModuleName\":", answer->module);
    if (result && answer->question == LLVM_CODE)
        write_json_code(out, style, result);
    text_char(out, '}');
}

void format_llvm(struct text *out, const struct llvm_style *style, const struct llvm_answer *answer)
{
    if (style->output == OUTPUT_JSON) {
        write_json(out, style, answer);
        return;
    }
    const struct symd_result *result = answer->result ? answer->result : &no_result;
    if (style->addresses) {
        text_hex(out, answer->address, 0);
        text_string(out, style->pretty ? ": " : "\n");
    }
    if (answer->question == LLVM_CODE)
        write_code(out, style, result);
    else if (answer->question == LLVM_DATA)
        write_data(out, answer, result);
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
    put_string(out, "{\"Error\":{\"Message\":", message);
    text_string(out, "},\"ModuleName\":\"\"}");
}
