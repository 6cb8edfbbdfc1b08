/* --base and --maps, which say where a process had its modules. */
#ifndef CLI_PROCESS_OPTIONS_H
#define CLI_PROCESS_OPTIONS_H

#include "symd/formats/maps/maps.h"

#define PROCESS_HELP                                                            \
    "  --base ADDRESS      Where the program's first byte was in the process\n" \
    "  --maps FILE         The process's /proc/PID/maps, or a copy of it\n"

/* Prints a usage error, and returns false, unless `value` is a hexadecimal address. */
bool base_option_parse(const char *command, const char *value, uint64_t *base);

/* Adds the file's mappings. False after a message. */
bool maps_option_read(const char *path, struct maps *maps);

#endif
