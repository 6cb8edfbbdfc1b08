/*
 * A profile from jemalloc or gperftools: stacks of run-time addresses with their counts, and then
 * the process's memory map. A dump owns all that it holds. A zeroed one is empty.
 */
#ifndef SYMD_FORMATS_HEAP_DUMP_H
#define SYMD_FORMATS_HEAP_DUMP_H

#include "symd/base/error.h"
#include "symd/base/hash.h"
#include "symd/formats/maps/maps.h"

enum {
    DUMP_LARGEST = 1 << 30
};

/* As the file has them: of a heap, only the sampled ones. */
struct dump_counts {
    uint64_t objects; /* or, in a processor profile, samples */
    uint64_t bytes;
};

enum dump_column {
    COLUMN_IN_USE,
    COLUMN_ALLOCATED,
    DUMP_COLUMNS
};

/* One thread's part of a stack. */
struct dump_share {
    uint32_t thread; /* jemalloc's own number, which is no thread id */
    struct dump_counts counts[DUMP_COLUMNS];
};

struct dump_stack {
    uint32_t first_address; /* innermost first */
    uint32_t depth;
    uint32_t first_share;
    uint32_t share_count;
    struct dump_counts counts[DUMP_COLUMNS];
};

/* Names by number: of threads, or of addresses. */
struct dump_names {
    struct id_map indexes; /* by the number plus one */
    VECTOR(const char *) names;
};

struct dump {
    bool is_heap;
    uint64_t interval; /* between samples: mean bytes, or nanoseconds. 0 if all were counted */
    VECTOR(uint64_t) addresses;
    VECTOR(struct dump_stack) stacks;
    VECTOR(struct dump_share) shares;
    struct maps maps;
    struct dump_names threads;
    struct dump_names symbols; /* from `jeprof --raw`; inlined calls follow their caller and "--" */
    struct arena text;

    bool is_cut;      /* it ends before its memory map */
    size_t bad_lines; /* that were passed over */
    size_t first_bad_line;
};

bool is_dump(struct bytes start);

/* Fails if the header is bad. Damage further on is noted in the dump. */
bool dump_parse(struct dump *dump, const char *name, struct bytes bytes, struct symd_error *error);
void dump_free(struct dump *dump);

/* NULL if there is none. */
const char *dump_name(const struct dump_names *names, uint64_t number);

#endif
