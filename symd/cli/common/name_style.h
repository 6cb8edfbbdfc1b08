/* The --names option that several commands share. */
#ifndef CLI_NAME_STYLE_H
#define CLI_NAME_STYLE_H

#include <stdbool.h>
#include <symd/demangle.h>

/* Reads full, short or raw. For anything else, prints a usage error and returns false. */
bool name_style_parse(const char *command, const char *value, enum symd_names *style);

#endif
