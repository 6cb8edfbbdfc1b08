/* Decoding one unit, and looking up an address in the result. */
#ifndef DWARF_DECODE_H
#define DWARF_DECODE_H

#include "symd/base/pool.h"
#include "symd/dwarf/split.h"
#include "symd/dwarf/unit_code.h"

/*
 * Fills in `code`, with arrays from `pool`. It is zeroed, but for its spots if it is to be a
 * sketch. Different units may be decoded at once.
 */
void unit_decode(struct unit_code *code, const struct dwarf_host *host, struct catalog *catalog,
                 struct split_files *split_files, const struct unit *unit, struct pool *pool);
void unit_code_free(struct unit_code *code);

/* NULL unless the sketch has the answer. */
static inline const struct spot *unit_code_spot_at(const struct unit_code *sketch, uint64_t address)
{
    size_t passed = count_up_to(sketch->spots, sketch->spot_count, sizeof *sketch->spots, address);
    const struct spot *spot = passed ? &sketch->spots[passed - 1] : NULL;
    return spot && spot->address == address && spot->scope != NO_ID ? spot : NULL;
}

/* For a whole unit. Each gives NULL if there is none, and lowers `*end` to where that answer stops
 * holding. */
static inline const struct scope *unit_code_scope_at(const struct unit_code *code, uint64_t address,
                                                     uint64_t *end)
{
    uint32_t scope = span_map_find(&code->innermost_scopes, address, end);
    return scope == NO_ID ? NULL : &code->scopes.items[scope];
}

static inline const struct line_row *unit_code_row_at(const struct unit_code *code,
                                                      uint64_t address, uint64_t *end)
{
    uint32_t found = span_map_find(&code->sequences_by_address, address, end);
    if (found == NO_ID)
        return NULL;
    struct sequence sequence = code->sequences.items[found];
    const struct line_row *rows = code->rows.items + sequence.first_row;
    size_t passed = count_up_to(rows, sequence.row_count, sizeof *rows, address);
    if (passed < sequence.row_count)
        *end = min_u64(*end, rows[passed].address);
    return &rows[passed - 1];
}

static inline struct label unit_code_path(const struct unit_code *code, uint32_t file)
{
    return file < code->paths.count ? code->paths.items[file] : (struct label){0};
}

#endif
