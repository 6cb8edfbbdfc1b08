#include "symd/index/chains.h"

#include "symd/index/records.h"

/* An address among the rows that start in its block. */
struct place {
    uint64_t block;
    uint8_t key;
    uint32_t first_row; /* this and the keys are found in a second step */
    uint32_t key_count;
    const uint8_t *keys;
};

/* How many of the block's rows start no later. It has no branch on their keys. */
static ALWAYS_INLINE uint32_t rows_passed(const struct place *place)
{
    if (place->key_count == 0)
        return 0;
    uint32_t first = 0;
    for (uint32_t count = place->key_count; count > 1; count -= count / 2)
        first += place->keys[first + count / 2] <= place->key ? count / 2 : 0;
    return first + (place->keys[first] <= place->key);
}

static ALWAYS_INLINE void find_block(const struct index *index, const struct region *region,
                                     uint64_t address, struct place *place)
{
    uint64_t offset = address - region->start;
    uint32_t first_block = index->first_blocks.items[region - index->layout.regions.items];
    place->block = first_block + (offset >> INDEX_BLOCK_BITS);
    place->key = (uint8_t)offset;
}

static ALWAYS_INLINE void find_keys(struct index *index, struct place *place)
{
    uint32_t first, end;
    struct bytes keys = {0};
    if (FETCH(index, TABLE_DIRECTORY, place->block, &first) &&
        FETCH(index, TABLE_DIRECTORY, place->block + 1, &end))
        keys = index_span_at(index, TABLE_KEYS, first, end - first);
    place->first_row = first;
    place->keys = keys.data;
    place->key_count = (uint32_t)keys.size;
}

/* The last row of the block that starts no later; else the last row before the block. */
static ALWAYS_INLINE uint32_t row_at(const struct place *place)
{
    return place->first_row + rows_passed(place) - 1;
}

void index_lower_end(struct index *index, const struct region *region, uint64_t address,
                     uint64_t *end)
{
    struct place place;
    find_block(index, region, address, &place);
    find_keys(index, &place);
    uint32_t passed = rows_passed(&place);
    uint64_t next_key = passed < place.key_count ? place.keys[passed] : 1 << INDEX_BLOCK_BITS;
    /* Keys out of order must not keep a caller from moving on. */
    next_key = max_u64(next_key, place.key + UINT64_C(1));
    *end = min_u64(*end, add_saturating(address, next_key - place.key));
}

/* False for the scope of a chain with no frames, and on damage. */
static ALWAYS_INLINE bool has_frame(struct index *index, uint32_t number,
                                    const struct index_scope *scope)
{
    bool is_sound = scope->caller_distance <= number && scope->routine < index_routine_count(index);
    if (unlikely(!is_sound))
        return scope->routine != NO_ID && index_mark_damaged(index);
    return true;
}

struct raw_frame index_routine(struct index *index, uint32_t number)
{
    struct index_routine routine;
    if (!FETCH(index, TABLE_ROUTINES, number, &routine))
        return (struct raw_frame){0};
    return (struct raw_frame){
        .linkage_name = index_string_at(index, routine.linkage_name),
        .source_name = index_string_at(index, routine.source_name),
        .file = index_string_at(index, routine.file),
        .declaration_line = routine.declaration_line,
    };
}

/* Member by member, which keeps what was just unpacked in registers. */
static ALWAYS_INLINE void copy_position(struct index_position *to,
                                        const struct index_position *from)
{
    to->line = from->line;
    to->column = from->column;
    to->discriminator = from->discriminator;
}

/* The addresses that have chains. Each is at a row, and later at its innermost scope. */
struct climbers {
    struct climber {
        uint32_t number;
        struct index_position position;
        uint32_t chain;
    } items[CHAINS_AT_ONCE];
    size_t count;
    struct packed_place places[CHAINS_AT_ONCE];
};

static void find_rows(struct index *index, const uint64_t *addresses, size_t count,
                      struct index_chains *chains, struct climbers *climbers)
{
    struct place places[CHAINS_AT_ONCE];
    size_t found = 0;
    const struct region *region = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!region || addresses[i] - region->start >= region->end - region->start)
            region = layout_region_at(&index->layout, addresses[i]);
        chains->items[i] = (struct index_chain){.is_in_code = region && region->is_code};
        if (!region || !region->is_code)
            continue;
        find_block(index, region, addresses[i], &places[found]);
        prefetch_at(index->tables[TABLE_DIRECTORY].data, places[found].block * sizeof(uint32_t));
        climbers->items[found++].chain = i;
    }
    for (size_t i = 0; i < found; i++) {
        find_keys(index, &places[i]);
        prefetch_span(places[i].keys, places[i].key_count);
    }
    for (size_t i = 0; i < found; i++) {
        climbers->items[i].number = row_at(&places[i]);
        PACKED_PREFETCH(index, TABLE_ROWS, climbers->items[i].number, struct index_row);
    }
    climbers->count = found;
}

/* Damage ends all of their chains. */
static ALWAYS_INLINE void locate_all(struct index *index, enum index_table table,
                                     size_t field_count, struct climbers *climbers)
{
    for (size_t i = 0, count = climbers->count; i < count; i++) {
        struct packed_place *place = &climbers->places[i];
        if (unlikely(!packed_locate(index, table, climbers->items[i].number, field_count, place))) {
            climbers->count = 0;
            return;
        }
        prefetch_span(place->bits, sizeof(uint64_t));
        if (table == TABLE_SCOPES) /* its callers come before it */
            prefetch_at(place->bits, -(size_t)64);
    }
}

static ALWAYS_INLINE void prefetch_scope(const struct index *index, const struct even_layout *even,
                                         uint32_t number)
{
    if (even)
        prefetch_at(even->records, (size_t)number * even->record_size);
    else
        PACKED_PREFETCH(index, TABLE_SCOPES, number, struct index_scope);
}

static ALWAYS_INLINE void read_rows(struct index *index, struct index_chains *chains,
                                    struct climbers *climbers, const struct even_layout *even)
{
    locate_all(index, TABLE_ROWS, PACKED_FIELD_COUNT(struct index_row), climbers);
    struct climber *kept = climbers->items;
    for (size_t i = 0, count = climbers->count; i < count; i++) {
        struct index_row row;
        PACKED_UNPACK(climbers->places[i], &row);
        prefetch_scope(index, even, row.scope);
        kept->chain = climbers->items[i].chain;
        kept->number = row.scope;
        copy_position(&kept->position, &row.position);
        chains->items[kept->chain].reason = (enum symd_reason)row.reason;
        kept += row.scope != NO_ID;
    }
    climbers->count = (size_t)(kept - climbers->items);
}

/* All go up one scope, with no branch on which of them go further. */
static ALWAYS_INLINE void climb(struct index *index, struct index_chains *chains,
                                struct climbers *climbers, const struct even_layout *even)
{
    struct index_step *step = chains->steps.items + chains->steps.count;
    struct climber *kept = climbers->items;
    for (const struct climber *climber = kept, *end = kept + climbers->count; climber < end;
         climber++) {
        struct index_scope scope;
        uint32_t number = climber->number, chain = climber->chain;
        if (!(even ? even_fetch(index, even, number, &scope, PACKED_FIELD_COUNT(scope))
                   : PACKED_FETCH(index, TABLE_SCOPES, number, &scope)) ||
            !has_frame(index, number, &scope))
            continue;
        step->chain = chain;
        step->link.routine = scope.routine;
        copy_position(&step++->link.position, &climber->position);
        chains->items[chain].frame_count++;
        prefetch_scope(index, even, kept->number = number - scope.caller_distance);
        kept->chain = chain;
        copy_position(&kept->position, &scope.call);
        kept += scope.caller_distance != 0;
    }
    chains->steps.count = (size_t)(step - chains->steps.items);
    climbers->count = (size_t)(kept - climbers->items);
}

static ALWAYS_INLINE bool climb_all(struct index *index, struct index_chains *chains,
                                    struct climbers *climbers, const struct even_layout *even)
{
    while (climbers->count) {
        if (!vector_reserve(&chains->steps, climbers->count))
            return false;
        climb(index, chains, climbers, even);
    }
    return true;
}

static bool sort_into_chains(struct index_chains *chains, size_t count)
{
    if (!vector_reserve(&chains->links, chains->steps.count))
        return false;
    struct index_link *ends[CHAINS_AT_ONCE], *next = chains->links.items;
    for (size_t i = 0; i < count; next += chains->items[i++].frame_count)
        ends[i] = next;
    const struct index_step *steps = chains->steps.items;
    for (size_t i = 0, total = chains->links.count = chains->steps.count; i < total; i++)
        *ends[steps[i].chain]++ = steps[i].link;
    return true;
}

bool index_find_chains(struct index *index, const uint64_t *addresses, size_t count,
                       struct index_chains *chains)
{
    const size_t field_count = PACKED_FIELD_COUNT(struct index_scope);
    struct climbers climbers;
    chains->links.count = chains->steps.count = 0;
    find_rows(index, addresses, count, chains, &climbers);
    /* While pages are still tested one by one, the other way touches fewer. */
    if (index->has_even_scopes && !index_needs_checks(index) &&
        index->record_counts[TABLE_SCOPES]) {
        struct even_layout read;
        if (!even_layout_read(index, TABLE_SCOPES, field_count, &read))
            return true;
        const struct even_layout even = read; /* which no store can then be taken to change */
        read_rows(index, chains, &climbers, &even);
        return climb_all(index, chains, &climbers, &even) && sort_into_chains(chains, count);
    }
    read_rows(index, chains, &climbers, NULL);
    locate_all(index, TABLE_SCOPES, field_count, &climbers); /* only to ask for their memory */
    return climb_all(index, chains, &climbers, NULL) && sort_into_chains(chains, count);
}

static bool unpack_scope(struct index *index, uint32_t number, struct unpacked_scope *unpacked)
{
    struct index_scope scope;
    if (!PACKED_FETCH(index, TABLE_SCOPES, number, &scope) || !has_frame(index, number, &scope))
        return false;
    *unpacked = (struct unpacked_scope){
        .frame = index_routine(index, scope.routine),
        .caller = scope.caller_distance ? number - scope.caller_distance : NO_ID,
        .call = scope.call,
        .number_plus_one = number + 1,
    };
    return true;
}

bool index_find(struct index *index, struct index_memo *memo, const struct region *region,
                uint64_t address, struct chain *chain)
{
    chain->frames.count = 0;
    struct place place;
    find_block(index, region, address, &place);
    find_keys(index, &place);
    struct index_row row;
    if (!PACKED_FETCH(index, TABLE_ROWS, row_at(&place), &row))
        return true;
    chain->reason = (enum symd_reason)row.reason;
    struct index_position position = row.position;
    for (uint32_t number = row.scope; number != NO_ID;) {
        struct unpacked_scope *scope = &memo->scopes[number % COUNT_OF(memo->scopes)];
        if (scope->number_plus_one != number + 1 && !unpack_scope(index, number, scope))
            break;
        struct raw_frame frame = scope->frame;
        frame.line = position.line;
        frame.column = position.column;
        frame.discriminator = position.discriminator;
        if (!vector_push(&chain->frames, frame))
            return false;
        position = scope->call;
        number = scope->caller;
    }
    return true;
}
