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

/* One such range. False if out of memory. */
static ALWAYS_INLINE bool ranges_add(interval_list *out, const struct layout *layout,
                                     uint64_t start, uint64_t end, struct interval tag)
{
    if (start >= end || !layout_is_code(layout, start))
        return true;
    if (!vector_reserve(out, 1))
        return false;
    struct interval *added = &out->items[out->count++];
    added->start = start;
    added->end = end;
    added->rank = tag.rank;
    added->value = tag.value;
    return true;
}

/* The same for an entry. Most have one range, and copying their extent would take longer. */
static ALWAYS_INLINE const char *ranges_of_entry(const struct unit *unit, const struct entry *entry,
                                                 const struct layout *layout, struct interval tag,
                                                 interval_list *out)
{
    const struct value *low = &entry->values[FIELD_LOW_PC], *high = &entry->values[FIELD_HIGH_PC];
    if ((entry->fields & EXTENT_FIELDS) != (1U << FIELD_LOW_PC | 1U << FIELD_HIGH_PC) ||
        low->kind != VALUE_ADDRESS || high->kind != VALUE_CONSTANT) {
        struct extent extent = entry_extent(entry);
        return ranges_read(unit, &extent, layout, tag, out);
    }
    return ranges_add(out, layout, low->number, low->number + high->number, tag)
               ? NULL
               : elf_out_of_memory;
}

#endif
