#include "symd/protocol/result_json.h"

static ALWAYS_INLINE void put_frame(struct json_writer *json, const struct symd_frame *frame,
                                    bool has_details)
{
    json_begin_object(json, NULL);
    json_put_measured(json, "function", frame->function, frame->plain_function_length);
    json_put_string(json, "linkage_name", frame->linkage_name);
    json_put_measured(json, "file", frame->file, frame->plain_file_length);
    json_put_number(json, "line", frame->line);
    json_put_number(json, "column", frame->column);
    if (has_details) {
        json_put_number(json, "discriminator", frame->discriminator);
        json_put_number(json, "declaration_line", frame->declaration_line);
    }
    json_put_bool(json, "inlined", frame->inlined);
    json_end_object(json);
}

void frame_json(struct json_writer *json, const struct symd_frame *frame, bool has_details)
{
    put_frame(json, frame, has_details);
}

static ALWAYS_INLINE void put_symbol(struct json_writer *json, struct result_view view)
{
    const struct symd_result *result = view.result;
    json_begin_object(json, "symbol");
    json_put_string(json, "name", result->symbol);
    json_put_address(json, "address", result->symbol_address);
    json_put_number(json, "size", result->symbol_size);
    json_begin_array(json, "aliases");
    for (size_t i = 0; i < result->alias_count; i++)
        json_put_string(json, NULL, view.alias(result, i));
    json_end_array(json);
    json_end_object(json);
}

/* With a writer of its own, the compiler knows where each comma goes. */
void result_json(struct text *out, uint64_t input, struct result_view view, bool has_details)
{
    const struct symd_result *result = view.result;
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_address(&json, "address", input);
    json_begin_array(&json, "frames");
    for (size_t depth = 0; depth < result->frame_count; depth++)
        put_frame(&json, view.frame(result, depth), has_details);
    json_end_array(&json);
    if (result->symbol && has_details)
        put_symbol(&json, view);
    if (result->reason)
        json_put_string(&json, result->frame_count ? "incomplete" : "reason",
                        symd_reason_code(result->reason));
    json_end_object(&json);
}
