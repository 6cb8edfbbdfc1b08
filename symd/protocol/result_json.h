/* One result as a JSON object, the same from `symd lookup --json` and from the service. */
#ifndef PROTOCOL_RESULT_JSON_H
#define PROTOCOL_RESULT_JSON_H

#include "symd/base/json.h"

#include <symd/symd.h>

/* A result and the way to its parts: the library's, or one that was read from a server's reply. */
struct result_view {
    const struct symd_result *result;
    const struct symd_frame *(*frame)(const struct symd_result *result, size_t depth);
    const char *(*alias)(const struct symd_result *result, size_t index);
};

static inline struct result_view view_of_result(const struct symd_result *result)
{
    return (struct result_view){result, symd_result_frame, symd_result_alias};
}

/* `input` is the address or offset as it was asked. Details are what few clients read. */
void result_json(struct text *out, uint64_t input, struct result_view view, bool has_details);
void frame_json(struct json_writer *json, const struct symd_frame *frame, bool has_details);

#endif
