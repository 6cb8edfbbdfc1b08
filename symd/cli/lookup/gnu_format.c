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

static bool is_plain(const struct symd_frame *frame)
{
    return frame->plain_function_length && frame->plain_file_length && frame->line &&
           !frame->discriminator;
}

/* The most usual case, with one test for room. */
static void write_plain_frame(struct text *out, const struct symd_frame *frame)
{
    char *at = text_reserve(out, frame->plain_function_length + (size_t)frame->plain_file_length +
                                     LONGEST_DECIMAL + strlen("\n:\n"));
    if (!at)
        return;
    at = mempcpy(at, frame->function, frame->plain_function_length);
    *at++ = '\n';
    at = mempcpy(at, frame->file, frame->plain_file_length);
    *at++ = ':';
    at = put_decimal(at, frame->line);
    *at++ = '\n';
    text_end_at(out, at);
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
    bool is_usual = style->functions && !style->pretty && !style->base_names;
    for (size_t depth = 0; depth < (style->inlines ? result->frame_count : 1); depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        if (is_usual && is_plain(frame)) {
            write_plain_frame(out, frame);
            continue;
        }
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
