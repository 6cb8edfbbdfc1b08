/* The walk over a unit's entries, which finds its functions, inlined calls and variables. */
#include "symd/dwarf/decoding.h"
#include "symd/dwarf/ranges.h"

#include <dwarf.h>

/* What assemblers add to align the end of a unit. */
enum {
    LONGEST_ALIGNMENT = 16
};

struct walk {
    struct decoding *decoding;
    interval_list ranges;
    VECTOR(uint32_t) outermost; /* for each scope, the function that it lies in */
};

/*
 * Where ranges overlap, the first function wins, as it does when a linker folds copies. Within a
 * function the last scope wins, which is the innermost: hence the inverted value.
 */
static bool read_scope_ranges(struct walk *walk, const struct entry *entry, uint32_t function)
{
    struct decoding *decoding = walk->decoding;
    struct extent extent = entry_extent(entry);
    struct interval tag = {.rank = function,
                           .value = NO_ID - 1 - (uint32_t)decoding->code->scopes.count};
    return decoding_check(decoding, ranges_read(decoding->own.unit, &extent, decoding->host->layout,
                                                tag, &walk->ranges));
}

static uint32_t add_scope(struct walk *walk, struct scope scope, uint32_t function)
{
    struct unit_code *code = walk->decoding->code;
    bool had_room = code->scopes.count < NO_ID - 1 && vector_push(&code->scopes, scope) &&
                    vector_push(&walk->outermost, function);
    return decoding_check_memory(walk->decoding, had_room) ? (uint32_t)code->scopes.count - 1
                                                           : NO_ID;
}

/* NO_ID if the linker discarded the function; the calls inlined into it are then ignored too. */
static uint32_t visit_function(struct walk *walk, const struct entry *entry)
{
    struct decoding *decoding = walk->decoding;
    const struct dwarf_host *host = decoding->host;
    uint32_t id = (uint32_t)decoding->code->scopes.count;
    size_t first = walk->ranges.count;
    if (!read_scope_ranges(walk, entry, id) || walk->ranges.count == first)
        return NO_ID;
    if (host->is_function_at_zero) {
        struct interval range = walk->ranges.items[first];
        if (range.start == 0 && !host->is_function_at_zero(host->context, range.end)) {
            walk->ranges.count = first;
            return NO_ID;
        }
        decoding_check_memory(decoding, vector_push(&decoding->function_ends, range.end));
    }
    return add_scope(
        walk, (struct scope){.function = decode_function(decoding, entry), .caller = NO_ID}, id);
}

static uint32_t visit_inlined_call(struct walk *walk, const struct entry *entry, uint32_t caller)
{
    uint32_t function = walk->outermost.items[caller];
    if (!read_scope_ranges(walk, entry, function))
        return NO_ID;
    uint64_t file = entry_constant(entry, FIELD_CALL_FILE, NO_OFFSET);
    struct position call = {
        .file = file == NO_OFFSET ? NO_ID : decoding_use_file(walk->decoding, file),
        .line = (uint32_t)entry_constant(entry, FIELD_CALL_LINE, 0),
        .column = (uint32_t)entry_constant(entry, FIELD_CALL_COLUMN, 0),
        .discriminator = (uint32_t)entry_constant(entry, FIELD_DISCRIMINATOR, 0),
    };
    return add_scope(walk, (struct scope){decode_function(walk->decoding, entry), caller, call},
                     function);
}

/* A variable has a fixed address if its location is one operation that gives an address. */
static void visit_variable(struct decoding *decoding, const struct entry *entry)
{
    const struct unit *unit = decoding->own.unit;
    struct value location = entry_value(entry, FIELD_LOCATION);
    if (location.kind != VALUE_BLOCK)
        return;
    struct cursor cursor =
        elf_file_cursor(unit->sections->elf, (struct bytes){location.block, location.block_size});
    uint8_t operation = cursor_u8(&cursor);
    struct value operand;
    if (operation == DW_OP_addr)
        operand = (struct value){.number = cursor_uint(&cursor, unit->format.address_size),
                                 .kind = VALUE_ADDRESS};
    else if (operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index)
        operand = (struct value){.number = cursor_uleb(&cursor), .kind = VALUE_ADDRESS_INDEX};
    else
        return;
    uint64_t address;
    if (!cursor.overrun && !cursor_left(&cursor) && unit_address(unit, operand, &address) &&
        address)
        decode_variable(decoding, entry, address);
}

/* Only in C is a type sure to hold no code: elsewhere methods may be defined inside it. */
static bool types_hold_no_code(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* A block that was wiped does not stop where a unit does. */
static bool zeros_go_on(const struct unit *unit)
{
    struct cursor next = sections_cursor(unit->sections, SECTION_INFO, unit->end);
    struct bytes image = unit->sections->elf->image;
    if (!cursor_left(&next))
        next = cursor_at(image, (uintptr_t)next.at - (uintptr_t)image.data, false);
    return cursor_u32(&next) == 0 && !next.overrun;
}

/* Incremental compilers leave room for a unit to grow, and Zig for the section too. */
static bool is_padding(const struct unit *unit, struct cursor cursor)
{
    if (cursor_left(&cursor) > LONGEST_ALIGNMENT && unit->language != LANGUAGE_ZIG &&
        zeros_go_on(unit))
        return false;
    while (cursor_left(&cursor))
        if (cursor_u8(&cursor))
            return false;
    return true;
}

/* The hottest loop of decoding: on a typical program it sees millions of entries. */
static const char *walk_entries(struct walk *walk)
{
    const struct unit *unit = walk->decoding->own.unit;
    const struct unit_format format = unit->format;
    const struct abbreviation_table table = *walk->decoding->own.abbreviations;
    const bool may_skip_types = types_hold_no_code(unit->language);
    struct cursor cursor = unit_cursor(unit, unit->root_offset);
    AUTO_VECTOR VECTOR(uint32_t) enclosing = {0}; /* the scope around each open entry */
    uint32_t current = NO_ID;
    struct entry entry;
    do {
        size_t bytes_left = cursor_left(&cursor);
        uint64_t code = cursor_uleb(&cursor);
        if (code == 0) {
            current = enclosing.count ? enclosing.items[--enclosing.count] : NO_ID;
            continue;
        }
        const struct abbreviation *abbreviation = abbreviations_find(&table, code);
        if (unlikely(!abbreviation))
            return "an entry has an unknown abbreviation";
        enum role role = abbreviation->role;
        uint32_t inner = current;
        if (role < ROLE_FUNCTION || (role == ROLE_INLINED_CALL && current == NO_ID)) {
            entry_skip(&cursor, &table, abbreviation, format);
            if (may_skip_types && role == ROLE_RECORD &&
                entry_skip_children(&cursor, unit_start(unit), abbreviation))
                continue;
        } else {
            entry.offset = unit->end - bytes_left;
            entry_read(&entry, &cursor, &table, abbreviation, format);
            if (role == ROLE_INLINED_CALL)
                inner = visit_inlined_call(walk, &entry, current);
            else if (role == ROLE_FUNCTION)
                inner = visit_function(walk, &entry);
            else
                visit_variable(walk->decoding, &entry);
            if (unlikely(walk->decoding->problem))
                return NULL;
        }
        if (abbreviation->has_children) {
            if (!vector_push(&enclosing, current))
                return elf_out_of_memory;
            current = inner;
        }
    } while (enclosing.count && cursor_left(&cursor));

    /* Some producers leave out the terminator of the root's children. */
    if (cursor.overrun || enclosing.count > 1)
        return "its entries run past its end";
    return is_padding(unit, cursor) ? NULL : "its entries stop before its end";
}

void decode_scopes(struct decoding *decoding)
{
    struct walk walk = {.decoding = decoding};
    struct span_map *map = &decoding->code->innermost_scopes;
    if (decoding_check(decoding, walk_entries(&walk)))
        decoding_check_memory(decoding, span_map_build(map, &walk.ranges));
    for (size_t i = 0; i < map->count; i++)
        if (map->values[i] != NO_ID)
            map->values[i] = NO_ID - 1 - map->values[i];
    vector_free(&walk.ranges);
    vector_free(&walk.outermost);
}
