/*
 * Getting past the rows of a line program that nobody asks about.
 *
 * The line machine spends most of its time on guessing the next opcode wrongly. This takes one byte
 * at a time instead, through tables, and has no branch but the one that ends it. It knows only the
 * usual opcodes with short operands, and stops at anything else.
 */
#ifndef SYMD_DWARF_LINE_SKIPPER_H
#define SYMD_DWARF_LINE_SKIPPER_H

#include "symd/dwarf/line_machine.h"

enum {
    SKIPPER_STATE_COUNT = 10
};

/* The tables for one program, by byte. */
struct line_skipper {
    uint64_t next_states[256];
    uint64_t effects[SKIPPER_STATE_COUNT][256];
};

/* False if the header gives the standard opcodes other meanings. */
bool line_skipper_init(struct line_skipper *skipper, const struct line_header *header);

/*
 * Starts just after the row that `row` holds, and makes that a later one, still below the address
 * `limit`. Gives how many bytes lie between the two, which may be none.
 */
size_t line_skipper_run(const struct line_skipper *skipper, struct bytes program, uint64_t limit,
                        struct machine *row);

#endif
