/* Numbers of bytes, as people read them. */
#ifndef BASE_SIZE_H
#define BASE_SIZE_H

#include "symd/base/common.h"

#include <stdio.h>

struct size_text {
    char text[16];
};

/* Such as "512 B", "1.5 MiB" and "32 GiB". */
static inline struct size_text size_format(uint64_t size)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    double value = (double)size;
    for (; value >= 1024; unit++)
        value /= 1024;
    struct size_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit && value < 10, value, units[unit]);
    return result;
}

#endif
