#include "symd/dwarf/claims.h"

#include "symd/dwarf/line_header.h"
#include "symd/dwarf/ranges.h"

static bool finish(struct claims *claims)
{
    vector_each(claim, &claims->all)
        claim->rank = (uint32_t)min_u64(claim->end - claim->start, UINT32_MAX);
    claims->furthest_ends = calloc(claims->all.count + 1, sizeof *claims->furthest_ends);
    if (!claims->furthest_ends || !span_map_build(&claims->favourites, &claims->all)) {
        claims->all.count = 0;
        return false;
    }
    uint64_t furthest = 0;
    for (size_t i = 0; i < claims->all.count; i++)
        claims->furthest_ends[i] = furthest = max_u64(furthest, claims->all.items[i].end);
    return true;
}

/* One set of DWARF 5, 6.1.2. A set that makes no sense is passed over, as the roots will do. */
static bool read_hint_set(struct claims *claims, struct cursor set, uint8_t offset_size,
                          const struct layout *layout)
{
    uint16_t version = cursor_u16(&set);
    uint64_t unit_offset = cursor_uint(&set, offset_size);
    unsigned address_size = cursor_u8(&set);
    unsigned segment_size = cursor_u8(&set);
    if (version != 2 || (address_size != 4 && address_size != 8) || segment_size)
        return true;
    unsigned header_size = offset_size == 8 ? 24 : 12;
    cursor_skip(&set, -header_size & (2 * address_size - 1));
    uint32_t claimant = (uint32_t)claims->unit_offsets.count;
    while (cursor_left(&set) >= (size_t)2 * address_size) {
        uint64_t start = cursor_uint(&set, address_size);
        uint64_t end = start + cursor_uint(&set, address_size);
        if (start < end && layout_is_code(layout, start) &&
            !vector_push(&claims->all, (struct interval){start, end, 0, claimant}))
            return false;
    }
    return vector_push(&claims->unit_offsets, unit_offset);
}

bool claims_from_hints(struct claims *claims, const struct sections *sections,
                       const struct layout *layout)
{
    struct cursor cursor = sections_cursor(sections, SECTION_ADDRESS_HINTS, 0);
    bool ok = true;
    while (ok && cursor_left(&cursor)) {
        uint8_t offset_size;
        struct cursor set = read_initial_length(&cursor, &offset_size);
        ok = read_hint_set(claims, set, offset_size, layout);
    }
    claims->all.count = ok ? claims->all.count : 0;
    return finish(claims) && ok;
}

/* A unit need not say where its code is (3.1.1). If it has lines, that could be anywhere. */
static bool hides_its_code(const struct unit *unit)
{
    return unit->extent.ranges.kind == VALUE_ABSENT && unit->extent.high.kind == VALUE_ABSENT &&
           !unit->is_shared && line_program_has_rows(unit);
}

bool claims_from_roots(struct claims *claims, struct catalog *catalog, const struct layout *layout,
                       uint64_t *damaged_offset, const char **problem)
{
    catalog_list(catalog);
    *damaged_offset = catalog->first_bad_header;
    *problem = *damaged_offset == NO_OFFSET ? NULL : "its header is damaged";
    bool ok =
        !catalog->out_of_memory && vector_reserve(&claims->unit_offsets, catalog->units.count);
    for (uint32_t i = 0; ok && i < catalog->units.count; i++) {
        const struct unit *unit = catalog->units.items[i].unit;
        claims->unit_offsets.items[claims->unit_offsets.count++] = unit->offset;
        const char *trouble = unit->problem;
        if (!trouble && hides_its_code(unit))
            trouble = vector_push(&claims->all, (struct interval){0, UINT64_MAX, 0, i})
                          ? NULL
                          : elf_out_of_memory;
        else if (!trouble)
            trouble = ranges_read(unit, &unit->extent, layout, (struct interval){.value = i},
                                  &claims->all);
        ok = trouble != elf_out_of_memory;
        if (trouble && unit->offset < *damaged_offset) {
            *damaged_offset = unit->offset;
            *problem = trouble;
        }
    }
    return finish(claims) && ok;
}

void claims_free(struct claims *claims)
{
    vector_free(&claims->unit_offsets);
    vector_free(&claims->all);
    free(claims->furthest_ends);
    span_map_free(&claims->favourites);
}

uint32_t claims_next(const struct claims *claims, uint64_t address, uint32_t lowest, uint64_t *end)
{
    const struct interval *all = claims->all.items;
    size_t passed = count_up_to(all, claims->all.count, sizeof *all, address);
    if (passed < claims->all.count)
        *end = min_u64(*end, all[passed].start);
    uint32_t found = NO_ID;
    while (passed && claims->furthest_ends[--passed] > address) {
        if (all[passed].end <= address)
            continue;
        *end = min_u64(*end, all[passed].end);
        if (all[passed].value >= lowest && all[passed].value < found)
            found = all[passed].value;
    }
    return found;
}
