#include "symd/dwarf/ranges.h"

#include <dwarf.h>

static const char damaged[] = "an address range cannot be read";

struct collector {
    const struct unit *unit;
    const struct layout *layout;
    struct interval tag;
    interval_list *out;
    bool out_of_memory;
};

static ALWAYS_INLINE void collect(struct collector *collector, uint64_t start, uint64_t end)
{
    if (!ranges_add(collector->out, collector->layout, start, end, collector->tag))
        collector->out_of_memory = true;
}

/* .debug_ranges (DWARF 4, 2.17.3) */
static bool read_pairs(struct collector *collector, struct cursor cursor)
{
    unsigned size = collector->unit->format.address_size;
    uint64_t selects_base = UINT64_MAX >> (64 - 8 * size);
    uint64_t base = collector->unit->base_address;
    for (;;) {
        uint64_t start = cursor_uint(&cursor, size);
        uint64_t end = cursor_uint(&cursor, size);
        if (cursor.overrun || (start == 0 && end == 0))
            return !cursor.overrun;
        if (start == selects_base)
            base = end;
        else if (base == 0 || layout_is_code(collector->layout, base))
            collect(collector, base + start, base + end);
    }
}

static uint64_t read_indexed_address(const struct unit *unit, struct cursor *cursor)
{
    uint64_t address;
    if (!unit_address(unit,
                      (struct value){.number = cursor_uleb(cursor), .kind = VALUE_ADDRESS_INDEX},
                      &address))
        cursor_fail(cursor);
    return address;
}

/* .debug_rnglists (DWARF 5, 2.17.3) */
static bool read_list(struct collector *collector, struct cursor cursor)
{
    const struct unit *unit = collector->unit;
    unsigned size = unit->format.address_size;
    uint64_t base = unit->base_address;
    bool base_is_discarded = false;
    for (uint8_t kind; (kind = cursor_u8(&cursor)) != DW_RLE_end_of_list;) {
        uint64_t start;
        switch (kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = kind == DW_RLE_base_address ? cursor_uint(&cursor, size)
                                               : read_indexed_address(unit, &cursor);
            base_is_discarded = !layout_is_code(collector->layout, base);
            break;
        case DW_RLE_offset_pair: {
            start = base + cursor_uleb(&cursor);
            uint64_t end = base + cursor_uleb(&cursor);
            if (!base_is_discarded)
                collect(collector, start, end);
            break;
        }
        case DW_RLE_start_end:
            start = cursor_uint(&cursor, size);
            collect(collector, start, cursor_uint(&cursor, size));
            break;
        case DW_RLE_startx_endx:
            start = read_indexed_address(unit, &cursor);
            collect(collector, start, read_indexed_address(unit, &cursor));
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start = kind == DW_RLE_start_length ? cursor_uint(&cursor, size)
                                                : read_indexed_address(unit, &cursor);
            collect(collector, start, start + cursor_uleb(&cursor));
            break;
        default:
            return false;
        }
    }
    return !cursor.overrun;
}

static bool read_ranges(struct collector *collector, struct value ranges)
{
    const struct unit *unit = collector->unit;
    bool is_pairs = unit->format.version < 5;
    /* Split DWARF 4 leaves its lists with the skeleton, and so did GCC before 11 in version 5. */
    bool is_with_skeleton =
        unit->skeleton && (is_pairs || !unit->sections->bytes[SECTION_RANGE_LISTS].size);
    unit = is_with_skeleton ? unit->skeleton : unit;
    uint64_t offset = ranges.number;
    if (ranges.kind == VALUE_LIST_INDEX) {
        /* The lists follow the table of their offsets, so 0 is a wiped one. */
        if (!read_table_item(unit->sections, SECTION_RANGE_LISTS, unit->range_lists_base,
                             ranges.number, unit->format.offset_size, &offset) ||
            offset == 0)
            return false;
        offset = add_saturating(offset, unit->range_lists_base);
    } else if (ranges.kind != VALUE_CONSTANT) {
        return false;
    } else {
        offset = add_saturating(offset, is_with_skeleton ? unit->split_ranges_base
                                                         : unit->range_lists_share);
    }
    struct cursor cursor =
        sections_cursor(unit->sections, is_pairs ? SECTION_RANGES : SECTION_RANGE_LISTS, offset);
    return !section_is_wiped_at(cursor) &&
           (is_pairs ? read_pairs(collector, cursor) : read_list(collector, cursor));
}

static bool read_low_and_high(struct collector *collector, const struct extent *extent)
{
    uint64_t start;
    uint64_t end;
    if (!unit_address(collector->unit, extent->low, &start))
        return false;
    if (extent->high.kind == VALUE_CONSTANT)
        end = start + extent->high.number;
    else if (!unit_address(collector->unit, extent->high, &end))
        return false;
    collect(collector, start, end);
    return true;
}

const char *ranges_read(const struct unit *unit, const struct extent *extent,
                        const struct layout *layout, struct interval tag, interval_list *out)
{
    struct collector collector = {unit, layout, tag, out, false};
    bool ok = true;
    if (extent->ranges.kind != VALUE_ABSENT)
        ok = read_ranges(&collector, extent->ranges);
    else if (extent->low.kind != VALUE_ABSENT && extent->high.kind != VALUE_ABSENT)
        ok = read_low_and_high(&collector, extent);
    if (collector.out_of_memory)
        return elf_out_of_memory;
    return ok ? NULL : damaged;
}
