/*
 * The walk over a unit's entries. It stops at functions and variables, and can list the calls that
 * were inlined into a function. All other entries, millions in a typical program, it only passes.
 */
#ifndef SYMD_DWARF_WALK_H
#define SYMD_DWARF_WALK_H

#include "symd/base/hash.h"
#include "symd/dwarf/unit.h"

enum walk_aim {
    WALK_FOR_ALL,
    WALK_FOR_CODE, /* reads only extents, and passes variables */
    /* The same, but it jumps over whatever seldom holds a function. So it may miss one. */
    WALK_FOR_FEW,
};

/*
 * All that it takes to pass most entries, by the first byte of their code. One value of an entry
 * may vary in size: it is taken to be a number of one byte, or a block with such a length.
 */
struct shortcut {
    /* With the code, and without a block's contents; 0 if there is no shortcut. */
    _Alignas(8) uint8_t size;
    uint8_t varying_offset; /* of that value; 0 if there is none */
    bool has_block;
    bool jumps; /* over its children, by the four bytes that it ends with */
    int8_t depth_change;
    bool is_sought;
};

/* A function, or a call, a variable or another function within one. */
struct member {
    uint64_t offset;
    uint32_t parent; /* the innermost of the members before it that it lies in, or NO_ID */
    uint32_t mark;   /* for the caller */
};

/* It borrows the unit and its table. */
struct walk {
    const struct unit *unit;
    const struct abbreviation_table *table;
    enum walk_aim aim;
    bool is_c;
    struct shortcut shortcuts[2][256]; /* outside a function, and inside one */

    struct cursor cursor;
    int64_t depth; /* of the next entry */
    const struct abbreviation *last;
    uint64_t last_offset;
    VECTOR(struct member) members;
    id_vector parents; /* by depth within the function */
    const char *problem;
};

void walk_start(struct walk *walk, const struct unit *unit, const struct abbreviation_table *table,
                enum walk_aim aim);

/* Reads the next function or variable. ROLE_NONE at the end, and with a `problem`. */
enum role walk_next(struct walk *walk, struct entry *entry);

/* Goes through the function that was just read. It is the first of the `members`. */
void walk_list_members(struct walk *walk);

/* Instead of that. The walk may still come to the functions and variables within. */
void walk_pass_members(struct walk *walk);

/* Reads an entry that the walk has passed, as far as its aim needs. */
static ALWAYS_INLINE const struct abbreviation *walk_read(const struct walk *walk, uint64_t offset,
                                                          struct entry *entry)
{
    return entry_read_part_at(entry, walk->unit, walk->table, offset, walk->aim == WALK_FOR_ALL);
}

void walk_free(struct walk *walk);

#endif
