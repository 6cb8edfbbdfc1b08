/* All of a unit's functions, inlined calls and variables. */
#include "symd/dwarf/decoding.h"
#include "symd/dwarf/ranges.h"
#include "symd/dwarf/walk.h"

#include <dwarf.h>

struct gatherer {
    struct decoding *decoding;
    interval_list ranges;
    VECTOR(struct outermost {
        uint32_t scope;
        uint32_t range_count;
        size_t first_range;
    })
    outermost; /* for each scope, the function that it lies in */
};

/*
 * Where ranges overlap, the first function wins, as it does when a linker folds copies. Within a
 * function the last scope wins, which is the innermost: hence the inverted value.
 */
static bool read_scope_ranges(struct gatherer *gatherer, const struct entry *entry,
                              uint32_t function)
{
    struct decoding *decoding = gatherer->decoding;
    struct interval tag = {.rank = function,
                           .value = NO_ID - 1 - (uint32_t)decoding->code->scopes.count};
    return decoding_check(
        decoding,
        ranges_of_entry(decoding->own.unit, entry, decoding->host->layout, tag, &gatherer->ranges));
}

static uint32_t add_scope(struct gatherer *gatherer, const struct entry *entry, uint32_t caller,
                          struct outermost function)
{
    decoding_check_memory(gatherer->decoding, vector_push(&gatherer->outermost, function));
    return decode_scope(gatherer->decoding, entry, caller);
}

/* NO_ID if the linker discarded the function; the calls inlined into it are then ignored too. */
static uint32_t visit_function(struct gatherer *gatherer, const struct entry *entry)
{
    struct decoding *decoding = gatherer->decoding;
    const struct dwarf_host *host = decoding->host;
    interval_list *ranges = &gatherer->ranges;
    uint32_t id = (uint32_t)decoding->code->scopes.count;
    size_t first = ranges->count;
    if (!read_scope_ranges(gatherer, entry, id) || ranges->count == first)
        return NO_ID;
    if (host->is_function_at_zero) {
        struct interval range = ranges->items[first];
        if (range.start == 0 && !host->is_function_at_zero(host->context, range.end)) {
            ranges->count = first;
            return NO_ID;
        }
        decoding_check_memory(decoding, vector_push(&decoding->function_ends, range.end));
    }
    return add_scope(gatherer, entry, NO_ID,
                     (struct outermost){id, (uint32_t)(ranges->count - first), first});
}

/* A call that strays from its function takes no address from one that really has it. */
static void rank_strays_last(struct gatherer *gatherer, size_t index, struct outermost function)
{
    const struct interval call = gatherer->ranges.items[index];
    const size_t end = function.first_range + function.range_count;
    for (size_t i = function.first_range; i < end; i++)
        if (gatherer->ranges.items[i].start <= call.start &&
            call.end <= gatherer->ranges.items[i].end)
            return;
    gatherer->ranges.items[index].rank = NO_ID;
    for (size_t i = function.first_range; i < end; i++) {
        struct interval part = {max_u64(call.start, gatherer->ranges.items[i].start),
                                min_u64(call.end, gatherer->ranges.items[i].end), call.rank,
                                call.value};
        if (part.start < part.end)
            decoding_check_memory(gatherer->decoding, vector_push(&gatherer->ranges, part));
    }
}

static uint32_t visit_inlined_call(struct gatherer *gatherer, const struct entry *entry,
                                   uint32_t caller)
{
    if (caller >= gatherer->outermost.count)
        return NO_ID;
    struct outermost function = gatherer->outermost.items[caller];
    size_t first = gatherer->ranges.count;
    if (!read_scope_ranges(gatherer, entry, function.scope))
        return NO_ID;
    if (function.range_count <= MOST_RANGES_SEARCHED)
        for (size_t i = first, end = gatherer->ranges.count; i < end; i++)
            rank_strays_last(gatherer, i, function);
    return add_scope(gatherer, entry, caller, function);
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

/* Each member is marked with its scope. */
static void visit_members(struct gatherer *gatherer, struct walk *walk, uint32_t function)
{
    walk_list_members(walk);
    struct member *members = walk->members.items;
    for (size_t i = 1; i < walk->members.count && !gatherer->decoding->problem; i++) {
        uint32_t caller = members[i].parent ? members[members[i].parent].mark : function;
        struct entry entry;
        const struct abbreviation *kind = walk_read(walk, members[i].offset, &entry);
        members[i].mark = caller;
        if (kind && kind->role == ROLE_VARIABLE)
            visit_variable(gatherer->decoding, &entry);
        else if (kind && kind->role == ROLE_FUNCTION)
            members[i].mark = visit_function(gatherer, &entry);
        else
            members[i].mark = visit_inlined_call(gatherer, &entry, caller);
    }
}

void decode_scopes(struct decoding *decoding)
{
    struct gatherer gatherer = {.decoding = decoding};
    CLEANUP(walk_free) struct walk walk;
    walk_start(&walk, decoding->own.unit, decoding->own.abbreviations, WALK_FOR_ALL);
    struct entry entry;
    for (enum role role; !decoding->problem && (role = walk_next(&walk, &entry));) {
        if (role == ROLE_VARIABLE)
            visit_variable(decoding, &entry);
        else
            visit_members(&gatherer, &walk, visit_function(&gatherer, &entry));
    }
    struct span_map *map = &decoding->code->innermost_scopes;
    if (decoding_check(decoding, walk.problem))
        decoding_check_memory(decoding, span_map_build(map, &gatherer.ranges));
    for (size_t i = 0; i < map->count; i++)
        if (map->values[i] != NO_ID)
            map->values[i] = NO_ID - 1 - map->values[i];
    vector_free(&gatherer.ranges);
    vector_free(&gatherer.outermost);
}
