#include "symd/protocol/result_json.h"

void frame_json(struct text *out, const struct symd_frame *frame, bool has_details)
{
    put_string(out, "{\"function\":", frame->function);
    put_string(out, ",\"linkage_name\":", frame->linkage_name);
    put_string(out, ",\"file\":", frame->file);
    put_number(out, ",\"line\":", frame->line);
    put_number(out, ",\"column\":", frame->column);
    if (has_details) {
        put_number(out, ",\"discriminator\":", frame->discriminator);
        put_number(out, ",\"declaration_line\":", frame->declaration_line);
    }
    if (frame->inlined)
        text_string(out, ",\"inlined\":true}");
    else
        text_string(out, ",\"inlined\":false}");
}

static void json_symbol(struct text *out, struct result_view view)
{
    const struct symd_result *result = view.result;
    put_string(out, ",\"symbol\":{\"name\":", result->symbol);
    put_address(out, ",\"address\":", result->symbol_address);
    put_number(out, ",\"size\":", result->symbol_size);
    text_string(out, ",\"aliases\":[");
    for (size_t i = 0; i < result->alias_count; i++)
        put_string(out, i ? "," : "", view.alias(result, i));
    text_string(out, "]}");
}

void result_json(struct text *out, uint64_t input, struct result_view view, bool has_details)
{
    const struct symd_result *result = view.result;
    put_address(out, "{\"address\":", input);
    text_string(out, ",\"frames\":[");
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        if (depth)
            text_char(out, ',');
        frame_json(out, view.frame(result, depth), has_details);
    }
    text_char(out, ']');
    if (result->symbol && has_details)
        json_symbol(out, view);
    if (result->reason)
        put_string(out, result->frame_count ? ",\"incomplete\":" : ",\"reason\":",
                   symd_reason_code(result->reason));
    text_char(out, '}');
}
