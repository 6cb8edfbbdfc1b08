#include "symd/cli/lookup/gnu_format.h"

#include "symd/base/file.h"

/* An unknown line is "?", never "0": clients take "??:0" for the end of an answer. */
static void write_place(struct text *out, const struct gnu_style *style,
                        const struct symd_frame *frame, bool is_innermost)
{
    const char *file = frame->file ? frame->file : "??";
    if (style->base_names)
        text_printable(out, path_base_name(file));
    else
        text_measured(out, file, frame->plain_file_length);
    text_char(out, ':');
    if (frame->line)
        text_decimal(out, frame->line);
    else
        text_char(out, '?');
    /* GNU reads no discriminator for a call; it repeats the innermost one there, wrongly. */
    if (frame->line && frame->discriminator && is_innermost) {
        text_string(out, " (discriminator ");
        text_decimal(out, frame->discriminator);
        text_char(out, ')');
    }
    text_char(out, '\n');
}

void format_gnu(struct text *out, const struct gnu_style *style, uint64_t input,
                const struct symd_result *result)
{
    if (style->addresses) {
        text_hex(out, input, style->address_digits);
        text_string(out, style->pretty ? ": " : "\n");
    }
    if (result->frame_count == 0) {
        if (style->functions)
            text_string(out, style->pretty ? "?? " : "??\n");
        text_string(out, "??:0\n");
        return;
    }
    for (size_t depth = 0; depth < (style->inlines ? result->frame_count : 1); depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        if (depth && style->pretty)
            text_string(out, " (inlined by) ");
        if (style->functions) {
            bool has_name = frame->plain_function_length || (frame->function && *frame->function);
            text_measured(out, has_name ? frame->function : "??", frame->plain_function_length);
            if (style->pretty)
                text_string(out, " at ");
            else
                text_char(out, '\n');
        }
        write_place(out, style, frame, depth == 0);
    }
}
