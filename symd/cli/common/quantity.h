/* Sizes and ages as people type them. */
#ifndef CLI_QUANTITY_H
#define CLI_QUANTITY_H

#include "symd/base/common.h"

/* Bytes, from such as "4096", "500M", "1.5 GB" and "2GiB". Every unit is a power of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

/* Seconds, from such as "90s", "12h", "30 days" and "8w". Only 0 needs no unit. */
bool parse_age(const char *text, uint64_t *seconds);

#endif
