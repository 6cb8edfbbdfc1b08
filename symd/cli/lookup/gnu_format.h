/* One result in the format of GNU addr2line. */
#ifndef CLI_GNU_FORMAT_H
#define CLI_GNU_FORMAT_H

#include "symd/base/text.h"

#include <symd/symd.h>

struct gnu_style {
    bool addresses;
    bool functions;
    bool inlines;
    bool pretty;
    bool base_names;
    unsigned address_digits;
};

/* `input` is the address as it was asked. */
void format_gnu(struct text *out, const struct gnu_style *style, uint64_t input,
                const struct symd_result *result);

#endif
