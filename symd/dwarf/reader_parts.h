/* What the files that make up a reader share: reader.c, batch.c and variables.c. */
#ifndef DWARF_READER_PARTS_H
#define DWARF_READER_PARTS_H

#include "symd/base/map.h"
#include "symd/dwarf/claims.h"
#include "symd/dwarf/reader.h"
#include "symd/elf/plt.h"

struct lazy_unit {
    struct once decoded;
    struct unit_code *code;
    atomic_bool was_sketched; /* or is being */
    _Atomic(struct unit_code *) sketch;
    const struct unit *unit;
    uint64_t offset;
    UT_hash_handle hh;
};

/* Hints are asked first, so that one address need not cost a visit to every unit's root. */
enum tier_id {
    TIER_HINTS,
    TIER_ROOTS,
    TIER_COUNT
};

struct tier {
    struct once built;
    struct claims claims;
    _Atomic(struct lazy_unit *) *units; /* by claimant, filled in as they are needed */
};

struct dwarf_reader {
    struct dwarf_host host;
    struct region stubs[PLT_SECTION_COUNT];
    struct once loaded;
    struct catalog catalog;
    struct catalog supplement;
    struct split_files split_files;
    struct tier tiers[TIER_COUNT];
    struct pool pool;
    _Atomic uint64_t bytes_outside_pool;

    struct once variables_listed;
    keyed_list variable_order; /* (address, place in `variables`) */
    VECTOR(const struct variable *) variables;

    pthread_mutex_t lock; /* for the rest */
    struct lazy_unit *units_by_offset;
    struct dwarf_trouble trouble;
    atomic_bool has_trouble;
};

/*
 * A linker's stubs are in no unit, and are not worth a visit to every root to make sure. Lowers
 * `*end` to where the answer stops holding.
 */
bool reader_has_stub_at(const struct dwarf_reader *reader, uint64_t address, uint64_t *end);

/* Builds the tier on first use. */
struct tier *reader_tier(struct dwarf_reader *reader, enum tier_id id);

/* The unit behind a tier's claimant, decoded or not. NULL if out of memory, which is noted. */
struct lazy_unit *reader_unit(struct dwarf_reader *reader, struct tier *tier, uint32_t claimant);

/* Decodes the unit on first use. */
const struct unit_code *reader_decode(struct dwarf_reader *reader, struct lazy_unit *lazy);

/* Makes the unit's one sketch. False unless that answers for all of these spots. */
bool reader_sketch(struct dwarf_reader *reader, struct lazy_unit *lazy, struct spot *spots,
                   size_t count);

/* NULL if there is none, or if the whole unit has been decoded since. */
static inline const struct unit_code *reader_sketch_of(struct lazy_unit *lazy)
{
    return once_is_done(&lazy->decoded) ? NULL
                                        : atomic_load_explicit(&lazy->sketch, memory_order_acquire);
}

void reader_note_problem(struct dwarf_reader *reader, uint64_t offset, const char *problem);

#endif
