/* Finding, on this machine, the source file that debug information names. */
#ifndef SOURCE_FIND_H
#define SOURCE_FIND_H

#include "symd/base/vector.h"

struct source_mapping {
    const char *from;
    const char *to;
};

/* Where to look. It borrows its strings; a home may be NULL. */
struct source_places {
    VECTOR(struct source_mapping) mappings; /* the first that leads to a file wins */
    const char *rustup_home;
    const char *cargo_home;
};

/* A path for the caller to free, or NULL. */
char *source_find(const struct source_places *places, const char *recorded);

/* What to do if there is none. */
const char *source_advice(const char *recorded);

#endif
