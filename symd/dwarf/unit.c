#include "symd/dwarf/unit.h"

#include <dwarf.h>

static void read_version_5_header(struct unit *unit, struct cursor *cursor)
{
    uint8_t type = cursor_u8(cursor);
    unit->format.address_size = cursor_u8(cursor);
    unit->abbreviations_offset = cursor_uint(cursor, unit->format.offset_size);
    unit->is_type_unit = type == DW_UT_type || type == DW_UT_split_type;
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit->split_id = cursor_u64(cursor);
    else if (unit->is_type_unit)
        cursor_skip(cursor, 8U + unit->format.offset_size); /* the signature and the type */
    else if (type != DW_UT_compile && type != DW_UT_partial)
        cursor_fail(cursor);
}

bool unit_read_header(struct unit *unit, const struct sections *sections, uint64_t offset)
{
    *unit = (struct unit){.sections = sections, .offset = offset, .line_program_offset = NO_OFFSET};
    struct cursor section = sections_contribution(sections, SECTION_INFO, offset);
    struct cursor cursor = read_initial_length(&section, &unit->format.offset_size);
    unit->format.version = cursor_u16(&cursor);
    if (unit->format.version == 5) {
        read_version_5_header(unit, &cursor);
    } else {
        unit->abbreviations_offset = cursor_uint(&cursor, unit->format.offset_size);
        unit->format.address_size = cursor_u8(&cursor);
    }
    unsigned address_size = unit->format.address_size;
    if (cursor.overrun || unit->format.version < 2 || unit->format.version > 5 ||
        (address_size != 2 && address_size != 4 && address_size != 8) ||
        unit->abbreviations_offset >= sections->bytes[SECTION_ABBREVIATIONS].size)
        return false;
    unit->root_offset = (uint64_t)(cursor.at - sections->bytes[SECTION_INFO].data);
    unit->end = unit->root_offset + cursor_left(&cursor);
    return true;
}

/* Compiles one abbreviation only: most units are never read beyond their root. */
static const char *compile_root(struct root_memo *memo, const struct unit *unit, uint64_t code)
{
    if (abbreviations_find(&memo->table, code) && memo->offset == unit->abbreviations_offset &&
        memcmp(&memo->format, &unit->format, sizeof memo->format) == 0)
        return NULL;
    memo->offset = unit->abbreviations_offset;
    memo->format = unit->format;
    memo->table.abbreviations.count = memo->table.steps.count = 0;
    struct cursor declarations =
        sections_cursor(unit->sections, SECTION_ABBREVIATIONS, unit->abbreviations_offset);
    return abbreviations_compile(&memo->table, declarations, unit->format, code);
}

static const char *read_root_entry(struct unit *unit, struct root_memo *memo, struct entry *root)
{
    struct cursor cursor = unit_cursor(unit, unit->root_offset);
    uint64_t code = cursor_uleb(&cursor);
    if (code == 0)
        return cursor_left(&cursor) ? "it has no root entry" : NULL;
    const char *problem = compile_root(memo, unit, code);
    if (problem)
        return problem;
    const struct abbreviation *abbreviation = abbreviations_find(&memo->table, code);
    unit->is_shared = abbreviation && abbreviation->role == ROLE_SHARED_UNIT;
    if (!abbreviation || (abbreviation->role != ROLE_UNIT && !unit->is_shared))
        return "it has no root entry";
    entry_read(root, &cursor, &memo->table, abbreviation, &abbreviation->whole, unit->format);
    return cursor.overrun ? "its root entry cannot be read" : NULL;
}

/* A split unit has no base attributes: its tables start after their headers (7.26, 7.28). */
static void set_split_bases(struct unit *unit, const struct contributions *shares)
{
    unsigned length_size = unit->format.offset_size == 8 ? 12 : 4;
    bool has_headers = unit->format.version >= 5;
    unit->string_offsets_base =
        (shares ? shares->string_offsets : 0) + (has_headers ? length_size + 4 : 0);
    unit->range_lists_share = shares ? shares->range_lists : 0;
    unit->range_lists_base = unit->range_lists_share + length_size + 8;
}

void unit_read_root(struct unit *unit, const struct contributions *shares, struct root_memo *memo)
{
    if (shares)
        unit->abbreviations_offset =
            add_saturating(unit->abbreviations_offset, shares->abbreviations);
    struct entry root;
    root.fields = 0;
    unit->problem = read_root_entry(unit, memo, &root);
    if (unit->problem)
        return;
    unit->language = entry_constant(&root, FIELD_LANGUAGE, 0);
    unit->split_id = entry_constant(&root, FIELD_SPLIT_ID, unit->split_id);
    if (unit->sections->is_split) {
        set_split_bases(unit, shares);
        return;
    }
    unit->line_program_offset = entry_constant(&root, FIELD_LINE_PROGRAM, NO_OFFSET);
    unit->address_base = entry_constant(&root, FIELD_ADDRESS_BASE, 0);
    unit->string_offsets_base = entry_constant(&root, FIELD_STRING_OFFSETS_BASE, 0);
    unit->range_lists_base = entry_constant(&root, FIELD_RANGE_LISTS_BASE, 0);
    unit->split_ranges_base = entry_constant(&root, FIELD_SPLIT_RANGES_BASE, 0);
    unit->extent = entry_extent(&root);
    if (!unit_string(unit, entry_value(&root, FIELD_DIRECTORY), &unit->directory) ||
        !unit_string(unit, entry_value(&root, FIELD_SPLIT_NAME), &unit->split_name) ||
        (unit->extent.low.kind != VALUE_ABSENT &&
         !unit_address(unit, unit->extent.low, &unit->base_address)))
        unit->problem = "its root entry points outside its sections";
}

bool read_table_item(const struct sections *sections, enum section_id id, uint64_t base,
                     uint64_t index, unsigned size, uint64_t *item)
{
    struct cursor cursor = sections_cursor(sections, id, base);
    cursor_skip(&cursor, index < UINT64_MAX / 8 ? index * size : UINT64_MAX);
    *item = cursor_uint(&cursor, size);
    return !cursor.overrun;
}

bool unit_string(const struct unit *unit, struct value value, const char **string)
{
    const struct sections *sections = unit->sections;
    uint64_t offset = value.number;
    *string = NULL;
    switch (value.kind) {
    case VALUE_ABSENT:
        return true;
    case VALUE_STRING:
        *string = value.string;
        break;
    case VALUE_STRING_INDEX:
        if (read_table_item(sections, SECTION_STRING_OFFSETS, unit->string_offsets_base,
                            value.number, unit->format.offset_size, &offset))
            *string = sections_string(sections, offset);
        break;
    case VALUE_STRING_OFFSET:
        *string = sections_string(sections, offset);
        break;
    case VALUE_LINE_STRING_OFFSET:
        *string = string_at(sections->bytes[SECTION_LINE_STRINGS], offset);
        break;
    case VALUE_SUPPLEMENT_STRING_OFFSET:
        if (!sections->supplement)
            return true;
        *string = sections_string(sections->supplement, offset);
        break;
    default:
        break;
    }
    return *string != NULL;
}

bool unit_address(const struct unit *unit, struct value value, uint64_t *address)
{
    if (value.kind != VALUE_ADDRESS_INDEX) {
        *address = value.number;
        return value.kind == VALUE_ADDRESS;
    }
    const struct unit *owner = unit->skeleton ? unit->skeleton : unit;
    return read_table_item(owner->sections, SECTION_ADDRESSES, owner->address_base, value.number,
                           unit->format.address_size, address);
}
