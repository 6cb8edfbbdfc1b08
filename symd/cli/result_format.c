#include "symd/cli/result_format.h"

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
    } else if (result->symbol && !frame->inlined) {
        text_char(out, '+');
        text_hex(out, result->address - result->symbol_address, 0);
    }
}

static void write_aliases(struct text *out, const struct palette *palette,
                          const struct symd_result *result, size_t indent)
{
    for (size_t i = 0; i < min_u64(result->alias_count, ALIASES_SHOWN); i++) {
        start_line(out, indent);
        paint(out, palette, palette->remark, "same address as ");
        text_printable(out, symd_result_alias(result, i));
    }
    if (result->alias_count > ALIASES_SHOWN)
        text_format(out, " %sand %u more%s", palette->remark, result->alias_count - ALIASES_SHOWN,
                    palette->reset);
}

void format_readable(struct text *out, uint64_t input, const struct symd_result *result, bool color)
{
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
        write_frame(out, palette, result, symd_result_frame(result, depth));
    }
    if (result->reason)
        text_format(out, " %s(%s)%s", palette->remark, symd_reason_text(result->reason),
                    palette->reset);
    write_aliases(out, palette, result, indent);
    text_char(out, '\n');
}

/* Each takes what comes before the value, punctuation and all. */
static void json_string(struct text *out, const char *lead, const char *value)
{
    text_string(out, lead);
    text_json_string(out, value);
}

static void json_number(struct text *out, const char *lead, uint64_t value)
{
    text_string(out, lead);
    text_decimal(out, value);
}

/* A string, since JSON numbers lose bits past the 53rd. */
static void json_address(struct text *out, const char *lead, uint64_t value)
{
    text_string(out, lead);
    text_char(out, '"');
    text_hex(out, value, 0);
    text_char(out, '"');
}

static void json_frame(struct text *out, const struct symd_frame *frame)
{
    json_string(out, "{\"function\":", frame->function);
    json_string(out, ",\"linkage_name\":", frame->linkage_name);
    json_string(out, ",\"file\":", frame->file);
    json_number(out, ",\"line\":", frame->line);
    json_number(out, ",\"column\":", frame->column);
    json_number(out, ",\"discriminator\":", frame->discriminator);
    json_number(out, ",\"declaration_line\":", frame->declaration_line);
    text_string(out, frame->inlined ? ",\"inlined\":true}" : ",\"inlined\":false}");
}

static void json_symbol(struct text *out, const struct symd_result *result)
{
    json_string(out, ",\"symbol\":{\"name\":", result->symbol);
    json_address(out, ",\"address\":", result->symbol_address);
    json_number(out, ",\"size\":", result->symbol_size);
    text_string(out, ",\"aliases\":[");
    for (size_t i = 0; i < result->alias_count; i++)
        json_string(out, i ? "," : "", symd_result_alias(result, i));
    text_string(out, "]}");
}

void format_json(struct text *out, uint64_t input, const struct symd_result *result)
{
    json_address(out, "{\"address\":", input);
    text_string(out, ",\"frames\":[");
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        if (depth)
            text_char(out, ',');
        json_frame(out, symd_result_frame(result, depth));
    }
    text_char(out, ']');
    if (result->symbol)
        json_symbol(out, result);
    if (result->reason)
        json_string(out, result->frame_count ? ",\"incomplete\":" : ",\"reason\":",
                    symd_reason_code(result->reason));
    text_string(out, "}\n");
}
