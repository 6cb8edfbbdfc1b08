/*
 * What decoding one unit yields: its functions, inlined calls, lines and variables, arranged for
 * lookup by address. It owns its paths. Its arrays end up in a pool; most names point into the
 * debug file.
 */
#ifndef DWARF_UNIT_CODE_H
#define DWARF_UNIT_CODE_H

#include "symd/base/arena.h"
#include "symd/base/intervals.h"
#include "symd/base/text.h"

#include <stdatomic.h>

/*
 * Without a linkage name, a source name comes after those of the namespaces, types and functions
 * around it, each followed by this. Such a function goes by its linkage name if it has one.
 */
#define SCOPE_MARK "\x1f"

static inline const char *bare_name(const char *source_name)
{
    const char *mark = source_name ? strrchr(source_name, *SCOPE_MARK) : NULL;
    return mark ? mark + 1 : source_name;
}

struct function {
    const char *linkage_name; /* NULL if DWARF leaves it to the symbol table */
    const char *source_name;  /* NULL if it adds nothing to the linkage name */
    uint32_t declaration_line;

    /* Room for the unit's user to keep the name as it is shown. The text is set last. */
    _Atomic uint32_t shown_plain_length;
    _Atomic(const char *) shown_name;
};

struct position {
    uint32_t file; /* an index into `paths`, or NO_ID */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

/* A function's own body, or a copy of it that was inlined into another scope. */
struct scope {
    uint32_t function;
    uint32_t caller; /* an earlier scope, or NO_ID */
    struct position call;
};

/* Holds from its address until the next row's. */
struct line_row {
    uint64_t address;
    struct position position;
};

struct sequence {
    uint32_t first_row;
    uint32_t row_count;
};

#define NO_SCOPE (NO_ID - 1)

/* The answer for one address. */
struct spot {
    uint64_t address;
    struct position position; /* of its row */
    uint32_t scope; /* NO_SCOPE in no function; NO_ID if it takes the whole unit to tell */
    union {
        uint32_t function;     /* while the scopes are sought */
        uint32_t row_distance; /* back to its row's address; NO_ID if it has no row */
    };
};

/* How many of these sorted spots lie before the address. */
static ALWAYS_INLINE size_t spots_before(const struct spot *spots, size_t count, uint64_t address)
{
    return address ? count_up_to(spots, count, sizeof *spots, address - 1) : 0;
}

struct variable {
    uint64_t address;
    const char *file;
    uint32_t line;
};

struct unit_code {
    /* A sketch answers for these alone, and has only their functions, scopes and paths. */
    struct spot *spots; /* sorted; NULL for a whole unit */
    size_t spot_count;

    VECTOR(struct function) functions;
    VECTOR(struct scope) scopes;
    struct span_map innermost_scopes;

    VECTOR(struct line_row) rows;
    VECTOR(struct sequence) sequences;
    struct span_map sequences_by_address;

    VECTOR(struct variable) variables;
    VECTOR(struct label) paths; /* of the files that are used */
    struct arena arena;

    const char *problem; /* if set, the unit is damaged and all the above is empty */
    bool lacks_file;     /* its split or supplementary file is missing */
};

#endif
