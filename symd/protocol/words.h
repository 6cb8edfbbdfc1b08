/* What a server and its clients must spell alike. */
#ifndef PROTOCOL_WORDS_H
#define PROTOCOL_WORDS_H

#include <string.h>
#include <symd/symd.h>

#define BATCH_ROUTE "/v1/batch"
#define SYMBOLIZE_ROUTE "/v1/symbolize"
#define PUBLISH_ROUTE "/v1/publish"

/* An uploaded file that is called this has no name. */
#define UNNAMED_FILE "upload"

/* A path, a build-id in hexadecimal, or both: the file at the path if it has that build-id. */
struct module_name {
    const char *path;
    const char *build_id;
};

static inline const char *names_word(enum symd_names names)
{
    return names == SYMD_NAMES_RAW ? "raw" : names == SYMD_NAMES_SHORT ? "short" : "full";
}

static inline bool parse_names_word(const char *word, enum symd_names *names)
{
    for (*names = SYMD_NAMES_RAW; *names > SYMD_NAMES_FULL; --*names)
        if (strcmp(word, names_word(*names)) == 0)
            break;
    return strcmp(word, names_word(*names)) == 0;
}

#endif
