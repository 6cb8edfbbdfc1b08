/* One result as `symd lookup` shows it to people. */
#ifndef CLI_RESULT_FORMAT_H
#define CLI_RESULT_FORMAT_H

#include "symd/protocol/result_json.h"

/* `input` is the address or offset as it was asked. */
void format_readable(struct text *out, uint64_t input, struct result_view view, bool color);

#endif
