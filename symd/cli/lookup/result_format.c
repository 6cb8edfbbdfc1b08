#include "symd/cli/lookup/result_format.h"

enum {
    ALIASES_SHOWN = 3
};

struct palette {
    const char *address;
    const char *function;
    const char *place;
    const char *remark;
    const char *miss;
    const char *reset;
};

static const struct palette no_colors = {"", "", "", "", "", ""};
static const struct palette colors = {"\033[33m", "\033[1m",  "\033[32m",
                                      "\033[2m",  "\033[31m", "\033[0m"};

static void paint(struct text *out, const struct palette *palette, const char *color,
                  const char *string)
{
    if (*color)
        text_string(out, color);
    text_printable(out, string);
    if (*color)
        text_string(out, palette->reset);
}

static void start_line(struct text *out, size_t indent)
{
    text_append(out, "\n                    ", 1 + indent);
}

static void write_place(struct text *out, const struct palette *palette,
                        const struct symd_frame *frame)
{
    paint(out, palette, palette->remark, " at ");
    text_string(out, palette->place);
    text_printable(out, frame->file ? frame->file : "??");
    if (frame->line) {
        text_char(out, ':');
        text_decimal(out, frame->line);
    }
    if (frame->line && frame->column) {
        text_char(out, ':');
        text_decimal(out, frame->column);
    }
    text_string(out, palette->reset);
    if (!frame->line)
        paint(out, palette, palette->remark, " (no line)");
}

static void write_frame(struct text *out, const struct palette *palette,
                        const struct symd_result *result, const struct symd_frame *frame)
{
    paint(out, palette, palette->function, frame->function ? frame->function : "??");
    if (frame->file || frame->line) {
        write_place(out, palette, frame);
    } else if (result->symbol && !frame->inlined && result->address >= result->symbol_address) {
        text_char(out, '+');
        text_hex(out, result->address - result->symbol_address, 0);
    }
}

static void write_aliases(struct text *out, const struct palette *palette, struct result_view view,
                          size_t indent)
{
    const struct symd_result *result = view.result;
    for (size_t i = 0; i < min_u64(result->alias_count, ALIASES_SHOWN); i++) {
        start_line(out, indent);
        paint(out, palette, palette->remark, "same address as ");
        text_printable(out, view.alias(result, i));
    }
    if (result->alias_count > ALIASES_SHOWN)
        text_format(out, " %sand %u more%s", palette->remark, result->alias_count - ALIASES_SHOWN,
                    palette->reset);
}

void format_readable(struct text *out, uint64_t input, struct result_view view, bool color)
{
    const struct symd_result *result = view.result;
    const struct palette *palette = color ? &colors : &no_colors;
    text_string(out, palette->address);
    size_t start = out->length;
    text_hex(out, input, 0);
    size_t indent = out->length - start + 2;
    text_string(out, palette->reset);
    text_string(out, "  ");

    if (result->frame_count == 0)
        paint(out, palette, palette->miss, "unknown");
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        if (depth) {
            start_line(out, indent);
            paint(out, palette, palette->remark, "inlined into ");
        }
        write_frame(out, palette, result, view.frame(result, depth));
    }
    if (result->reason)
        text_format(out, " %s(%s)%s", palette->remark, symd_reason_text(result->reason),
                    palette->reset);
    write_aliases(out, palette, view, indent);
    text_char(out, '\n');
}
