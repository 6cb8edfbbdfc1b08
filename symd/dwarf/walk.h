/*
 * The walk over a unit's entries. It stops at those that describe code or data, and knows which
 * scope each lies in. All the others, millions in a typical program, it only passes.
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
    int8_t depth_change;
    uint8_t sibling_size;   /* if its children are to be jumped over */
    uint8_t varying_offset; /* of that value; 0 if there is none */
    bool has_block;
};

/* It borrows the unit and its table. */
struct walk {
    const struct unit *unit;
    const struct abbreviation_table *table;
    enum walk_aim aim;
    bool is_c;
    struct shortcut shortcuts[2][256]; /* outside a scope, and inside one */

    struct cursor cursor;
    int64_t depth; /* of the next entry */
    const struct abbreviation *last;
    VECTOR(struct open_scope {
        int64_t depth; /* of its children */
        uint32_t id;
    })
    open;
    const char *problem;
};

void walk_start(struct walk *walk, const struct unit *unit, const struct abbreviation_table *table,
                enum walk_aim aim);

/*
 * Reads the next function, variable, or inlined call within a scope, and gives that scope.
 * ROLE_NONE at the end, and with a `problem`.
 */
enum role walk_next(struct walk *walk, struct entry *entry, uint32_t *scope);

/* Says which scope the function or call that was just read is. NO_ID has its calls passed over. */
void walk_enter(struct walk *walk, uint32_t scope);

void walk_free(struct walk *walk);

#endif
