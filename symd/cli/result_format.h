/* One result as `symd lookup` shows it: for people, or as a line of JSON. */
#ifndef CLI_RESULT_FORMAT_H
#define CLI_RESULT_FORMAT_H

#include <base/text.h>
#include <symd/symd.h>

/* `input` is the address or offset as it was asked. */
void format_readable(struct text *out, uint64_t input, const struct symd_result *result,
                     bool color);
void format_json(struct text *out, uint64_t input, const struct symd_result *result);

#endif
