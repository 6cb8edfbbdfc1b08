/*
 * The units and abbreviation tables of one file, each read once, when first asked for. Any thread
 * may ask. The catalog owns what it returns.
 */
#ifndef DWARF_CATALOG_H
#define DWARF_CATALOG_H

#include "symd/dwarf/unit.h"

struct catalog {
    struct sections sections;
    struct catalog *supplement;

    pthread_mutex_t lock;
    struct known_unit *units_by_offset;
    struct known_table *tables_by_offset;
    struct root_memo root_memo;

    /* Where some units start, in any order. Borrowed; only read until all are listed. */
    const uint64_t *landmarks;
    size_t landmark_count;
    atomic_uint steps;

    /* Filled in by catalog_list(). */
    struct once listed;
    VECTOR(struct listed_unit {
        uint64_t offset;
        const struct unit *unit;
    })
    units;
    uint64_t first_bad_header; /* or NO_OFFSET */
    atomic_bool out_of_memory;
};

void catalog_init(struct catalog *catalog, struct elf_file *elf, bool is_split,
                  struct section_wishes wishes);
void catalog_free(struct catalog *catalog);

/* The unit that starts at `offset`, with a `problem` if it is damaged. NULL if out of memory. */
const struct unit *catalog_unit_at(struct catalog *catalog, uint64_t offset);

/* Finds all units. After a damaged header it searches for the next good one. */
void catalog_list(struct catalog *catalog);

/* The undamaged unit in which an entry lies, or NULL. */
const struct unit *catalog_unit_containing(struct catalog *catalog, uint64_t entry_offset);

/*
 * A unit's abbreviations; or NULL, with the problem. Most tables serve one unit, once, so the
 * catalog keeps one only from its second use: the first goes into `own`, if that is given.
 */
const struct abbreviation_table *catalog_abbreviations(struct catalog *catalog,
                                                       const struct unit *unit,
                                                       struct abbreviation_table *own,
                                                       const char **problem);

#endif
