/* The address ranges of an entry: a low and high address, or either kind of range list. */
#ifndef DWARF_RANGES_H
#define DWARF_RANGES_H

#include "symd/dwarf/unit.h"
#include "symd/elf/layout.h"

/*
 * Appends the ranges that start in code, each with the rank and value of `tag`. The others describe
 * code that the linker discarded, and moved to 0, 1 or -1. Returns NULL, or what is wrong.
 */
const char *ranges_read(const struct unit *unit, const struct extent *extent,
                        const struct layout *layout, struct interval tag, interval_list *out);

#endif
