/* What a server and its clients must spell alike. */
#ifndef PROTOCOL_WORDS_H
#define PROTOCOL_WORDS_H

#include <symd/symd.h>

/* A path, a build-id in hexadecimal, or both: the file at the path if it has that build-id. */
struct module_name {
    const char *path;
    const char *build_id;
};

static inline const char *names_word(enum symd_names names)
{
    return names == SYMD_NAMES_RAW ? "raw" : names == SYMD_NAMES_SHORT ? "short" : "full";
}

#endif
