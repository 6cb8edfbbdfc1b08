#include "symd/dwarf/catalog.h"

#include "symd/base/intervals.h"
#include "symd/base/map.h"

/* Listing all units touches the whole section, but repays that after this many steps in all. */
enum {
    MOST_STEPS = 4096
};

struct known_unit {
    struct unit unit;
    UT_hash_handle hh;
};

/* After link-time optimization thousands of units share one table. */
struct known_table {
    struct table_key {
        uint64_t offset;
        struct unit_format format;
        uint32_t zero; /* no padding, since the key is compared as bytes */
    } key;
    atomic_bool was_asked_for;
    struct once compiled;
    struct abbreviation_table table;
    const char *problem;
    UT_hash_handle hh;
};

void catalog_init(struct catalog *catalog, struct elf_file *elf, bool is_split,
                  struct section_wishes wishes)
{
    *catalog = (struct catalog){.first_bad_header = NO_OFFSET};
    sections_load(&catalog->sections, elf, is_split, wishes);
}

static void release_table(struct known_table *known)
{
    abbreviations_free(&known->table);
    free(known);
}

void catalog_free(struct catalog *catalog)
{
    HASH_RELEASE_ALL(catalog->units_by_offset, free);
    HASH_RELEASE_ALL(catalog->tables_by_offset, release_table);
    vector_free(&catalog->units);
    root_memo_free(&catalog->root_memo);
}

const struct unit *catalog_unit_at(struct catalog *catalog, uint64_t offset)
{
    HOLD_LOCK(&catalog->lock);
    struct known_unit *known;
    HASH_FIND(hh, catalog->units_by_offset, &offset, sizeof offset, known);
    if (known)
        return &known->unit;
    known = calloc(1, sizeof *known);
    if (!known)
        return NULL;
    if (unit_read_header(&known->unit, &catalog->sections, offset))
        unit_read_root(&known->unit, NULL, &catalog->root_memo);
    else
        known->unit.problem = "its header is damaged";
    HASH_ADD(hh, catalog->units_by_offset, unit.offset, sizeof offset, known);
    if (HASH_WAS_ADDED(known))
        return &known->unit;
    free(known);
    return NULL;
}

static bool is_unit_boundary(const struct sections *sections, uint64_t offset)
{
    struct unit unit;
    return offset == sections->bytes[SECTION_INFO].size ||
           unit_read_header(&unit, sections, offset);
}

/* Random bytes seldom look like a header, and next to never like one whose unit ends at another. */
static uint64_t search_for_unit(const struct sections *sections, uint64_t offset)
{
    struct cursor cursor = sections_cursor(sections, SECTION_INFO, offset);
    for (; cursor_left(&cursor); cursor_skip(&cursor, 1), offset++) {
        struct cursor ahead = cursor;
        if (cursor_u32(&ahead) == UINT32_MAX)
            cursor_u64(&ahead);
        uint16_t version = cursor_u16(&ahead);
        struct unit unit;
        if (version >= 2 && version <= 5 && unit_read_header(&unit, sections, offset) &&
            is_unit_boundary(sections, unit.end))
            return offset;
    }
    return sections->bytes[SECTION_INFO].size;
}

/* Asking spares the page that its header is on. */
static bool is_known_to_be_sound(struct catalog *catalog, uint64_t offset)
{
    HOLD_LOCK(&catalog->lock);
    struct known_unit *known;
    HASH_FIND(hh, catalog->units_by_offset, &offset, sizeof offset, known);
    return known && !known->unit.problem;
}

static bool list_units(struct catalog *catalog)
{
    const struct sections *sections = &catalog->sections;
    sections_need_all_units(sections);
    uint64_t resume = 1; /* the length that led to a bad header may itself be what is damaged */
    for (uint64_t offset = 0; offset < sections->bytes[SECTION_INFO].size;) {
        if (!is_known_to_be_sound(catalog, offset) && !is_unit_boundary(sections, offset)) {
            catalog->first_bad_header = min_u64(catalog->first_bad_header, offset);
            offset = search_for_unit(sections, resume);
            continue;
        }
        const struct unit *unit = catalog_unit_at(catalog, offset);
        if (!unit || !vector_push(&catalog->units, (struct listed_unit){offset, unit}))
            return false;
        sections_note_progress(sections, offset, unit->end, sections->bytes[SECTION_INFO].size);
        resume = unit->root_offset;
        offset = unit->end;
    }
    return true;
}

void catalog_list(struct catalog *catalog)
{
    if (once_begin(&catalog->listed)) {
        catalog->out_of_memory = !list_units(catalog);
        once_end(&catalog->listed);
    }
}

/* NULL unless a short walk from the nearest landmark gets there. */
static const struct unit *walk_to_unit(struct catalog *catalog, uint64_t entry_offset)
{
    if (once_is_done(&catalog->listed) || !catalog->landmark_count || catalog->steps >= MOST_STEPS)
        return NULL;
    uint64_t offset = 0;
    for (size_t i = 0; i < catalog->landmark_count; i++)
        if (catalog->landmarks[i] <= entry_offset)
            offset = max_u64(offset, catalog->landmarks[i]);
    for (struct unit unit;
         catalog->steps++ < MOST_STEPS && unit_read_header(&unit, &catalog->sections, offset);
         offset = unit.end)
        if (entry_offset < unit.end)
            return catalog_unit_at(catalog, offset);
    return NULL;
}

static const struct unit *search_list(struct catalog *catalog, uint64_t entry_offset)
{
    catalog_list(catalog);
    const struct listed_unit *units = catalog->units.items;
    size_t passed = count_up_to(units, catalog->units.count, sizeof *units, entry_offset);
    return passed ? units[passed - 1].unit : NULL;
}

const struct unit *catalog_unit_containing(struct catalog *catalog, uint64_t entry_offset)
{
    const struct unit *unit = walk_to_unit(catalog, entry_offset);
    if (!unit)
        unit = search_list(catalog, entry_offset);
    return unit && !unit->problem && entry_offset >= unit->root_offset && entry_offset < unit->end
               ? unit
               : NULL;
}

static struct known_table *find_table(struct catalog *catalog, const struct table_key *key)
{
    HOLD_LOCK(&catalog->lock);
    struct known_table *known;
    HASH_FIND(hh, catalog->tables_by_offset, key, sizeof *key, known);
    if (known || !(known = calloc(1, sizeof *known)))
        return known;
    known->key = *key;
    HASH_ADD(hh, catalog->tables_by_offset, key, sizeof *key, known);
    if (HASH_WAS_ADDED(known))
        return known;
    free(known);
    return NULL;
}

const struct abbreviation_table *catalog_abbreviations(struct catalog *catalog,
                                                       const struct unit *unit,
                                                       struct abbreviation_table *own,
                                                       const char **problem)
{
    struct known_table *known =
        find_table(catalog, &(struct table_key){unit->abbreviations_offset, unit->format, 0});
    if (!known) {
        *problem = elf_out_of_memory;
        return NULL;
    }
    struct cursor cursor =
        sections_cursor(&catalog->sections, SECTION_ABBREVIATIONS, known->key.offset);
    if (!atomic_exchange(&known->was_asked_for, true) && own) {
        *problem = abbreviations_compile(own, cursor, unit->format, 0);
        return *problem ? NULL : own;
    }
    if (once_begin(&known->compiled)) {
        known->problem = abbreviations_compile(&known->table, cursor, unit->format, 0);
        vector_shrink(&known->table.abbreviations);
        vector_shrink(&known->table.steps);
        once_end(&known->compiled);
    }
    *problem = known->problem;
    return known->problem ? NULL : &known->table;
}
