/*
 * A unit's header and root entry (DWARF 5, 7.5.1 and 3.1), which say how to read all its other
 * entries. A unit borrows its sections and owns nothing.
 */
#ifndef DWARF_UNIT_H
#define DWARF_UNIT_H

#include "symd/dwarf/abbreviation.h"
#include "symd/dwarf/sections.h"

#define NO_OFFSET UINT64_MAX

/* Newer than some dwarf.h. */
enum {
    LANGUAGE_ZIG = 0x27,
    LANGUAGE_CXX_17 = 0x2a,
    LANGUAGE_CXX_20 = 0x2b,
    LANGUAGE_C_17 = 0x2c,
};

/* The attributes that say where an entry's code is. */
struct extent {
    struct value low;
    struct value high;
    struct value ranges;
};

/* Where a unit's share of each section starts, in a package of split units. */
struct contributions {
    uint64_t info;
    uint64_t abbreviations;
    uint64_t string_offsets;
    uint64_t range_lists;
};

struct unit {
    const struct sections *sections;
    uint64_t offset; /* these three in .debug_info */
    uint64_t root_offset;
    uint64_t end;
    uint64_t abbreviations_offset;
    struct unit_format format;
    bool is_type_unit;
    const char *problem; /* if it is damaged */

    bool is_shared;    /* see ROLE_SHARED_UNIT */
    uint64_t language; /* 0 if it does not say */
    const char *directory;
    uint64_t line_program_offset; /* or NO_OFFSET */
    struct extent extent;
    uint64_t base_address;
    uint64_t address_base;
    uint64_t string_offsets_base;
    uint64_t range_lists_base;

    /* Split DWARF: a skeleton names the file that has its entries, and lends them its addresses. */
    const char *split_name;
    uint64_t split_id;
    uint64_t split_ranges_base;
    uint64_t range_lists_share; /* in a package, plain offsets count from here (7.3.5) */
    const struct unit *skeleton;
};

/* Whether a believable header is at `offset`. Fills in the first group of members. */
bool unit_read_header(struct unit *unit, const struct sections *sections, uint64_t offset);

/* The abbreviation of a file's last root read, which the next often shares. Zero it first. */
struct root_memo {
    uint64_t offset;
    struct unit_format format;
    struct abbreviation_table table;
};

static inline void root_memo_free(struct root_memo *memo)
{
    abbreviations_free(&memo->table);
}

/* Fills in the rest, or `problem`. `shares` is NULL outside a package. */
void unit_read_root(struct unit *unit, const struct contributions *shares, struct root_memo *memo);

/* A cursor that ends with the unit, at an offset in .debug_info. */
static inline struct cursor unit_cursor(const struct unit *unit, uint64_t offset)
{
    struct bytes info = {unit->sections->bytes[SECTION_INFO].data, (size_t)unit->end};
    return cursor_at(info, offset, unit->sections->elf->big_endian);
}

static inline const uint8_t *unit_start(const struct unit *unit)
{
    return unit->sections->bytes[SECTION_INFO].data + unit->offset;
}

/* Reads all of its fields, or else only its extent. NULL if no entry can be read there. */
static ALWAYS_INLINE const struct abbreviation *
entry_read_part_at(struct entry *entry, const struct unit *unit,
                   const struct abbreviation_table *table, uint64_t offset, bool is_whole)
{
    struct cursor cursor = unit_cursor(unit, offset);
    const struct abbreviation *abbreviation = abbreviations_find(table, cursor_uleb(&cursor));
    entry->offset = offset;
    entry->fields = 0;
    if (abbreviation)
        entry_read(entry, &cursor, table, abbreviation,
                   is_whole ? &abbreviation->whole : &abbreviation->extent, unit->format);
    return cursor.overrun ? NULL : abbreviation;
}

static ALWAYS_INLINE const struct abbreviation *
entry_read_at(struct entry *entry, const struct unit *unit, const struct abbreviation_table *table,
              uint64_t offset)
{
    return entry_read_part_at(entry, unit, table, offset, true);
}

static inline struct extent entry_extent(const struct entry *entry)
{
    return (struct extent){entry_value(entry, FIELD_LOW_PC), entry_value(entry, FIELD_HIGH_PC),
                           entry_value(entry, FIELD_RANGES)};
}

/* False if the value points nowhere. Gives NULL if it is absent, or in a missing supplement. */
bool unit_string(const struct unit *unit, struct value value, const char **string);

/* False if the value is no address, or points nowhere. */
bool unit_address(const struct unit *unit, struct value value, uint64_t *address);

/* Item `index` of a table of `size`-byte numbers that starts at `base` in a section. */
bool read_table_item(const struct sections *sections, enum section_id id, uint64_t base,
                     uint64_t index, unsigned size, uint64_t *item);

#endif
