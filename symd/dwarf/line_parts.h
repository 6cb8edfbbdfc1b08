/*
 * Cutting a line program where its sequences start, without running it. Most compilers give each
 * function a sequence of its own, and a few addresses need only theirs.
 *
 * A cut is made where the bytes that end a sequence are followed by the setting of an address.
 * A sequence that starts in any other way stays in the part before it, which is then not plain.
 */
#ifndef SYMD_DWARF_LINE_PARTS_H
#define SYMD_DWARF_LINE_PARTS_H

#include "symd/dwarf/line_header.h"

struct line_part {
    struct cursor program;
    uint64_t address;
    bool is_plain; /* it is one sequence, which starts at that address */
};

typedef VECTOR(struct line_part) line_parts;

/* Together they are the whole program. False if out of memory. */
bool line_parts_find(line_parts *parts, const struct line_header *header);

#endif
