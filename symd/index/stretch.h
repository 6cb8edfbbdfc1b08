/*
 * A decoder's answers for one stretch of code, as rows and scopes that are numbered within it.
 * Stretches need nothing from each other, so that all threads can make them.
 */
#ifndef INDEX_STRETCH_H
#define INDEX_STRETCH_H

#include "symd/decoder/decoder.h"
#include "symd/index/format.h"

/* A struct index_routine whose strings have no offsets yet. */
struct raw_routine {
    const char *linkage_name;
    const char *source_name;
    const char *file;
    uintptr_t declaration_line; /* as wide as the rest, since padding would be compared too */
};

struct stretch_scope {
    uint32_t routine; /* either may be NO_ID */
    uint32_t caller;
    struct index_position call;
};

struct stretch_row {
    uint32_t offset; /* from the start of the stretch */
    struct index_row row;
};

/* A zeroed one is empty. It keeps its memory from one use to the next. */
struct stretch {
    VECTOR(struct stretch_row) rows;
    struct interner scopes;   /* struct stretch_scope */
    struct interner routines; /* struct raw_routine */
    bool failed;

    struct chain chain;
    VECTOR(struct level) levels; /* the previous row's chain, outermost first */
};

/* Replaces the contents. Sets `failed` if out of memory. */
void stretch_fill(struct stretch *stretch, struct decoder *decoder, uint64_t start, uint64_t end);
void stretch_free(struct stretch *stretch);

#endif
