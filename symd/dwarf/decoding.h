/* The state that the parts of decoding one unit share. It lives on one thread, for one unit. */
#ifndef DWARF_DECODING_H
#define DWARF_DECODING_H

#include "symd/dwarf/catalog.h"
#include "symd/dwarf/host.h"
#include "symd/dwarf/line_header.h"
#include "symd/dwarf/outline.h"
#include "symd/dwarf/unit_code.h"

/* Of more ranges than this, a function is taken to cover all that its calls do. */
enum {
    MOST_RANGES_SEARCHED = 256
};

/* A unit with what it takes to read its entries. */
struct open_unit {
    struct catalog *catalog;
    const struct unit *unit;
    const struct abbreviation_table *abbreviations;
};

struct decoding {
    const struct dwarf_host *host;
    struct unit_code *code;
    struct open_unit own;     /* for split DWARF, the split unit */
    struct open_unit foreign; /* the last other unit that a reference led to */
    struct abbreviation_table private_abbreviations; /* unless other units have the same */
    struct line_header line_header;
    struct id_map functions_by_origin;
    struct outline outline;
    VECTOR(uint64_t) function_ends;
    const char *problem; /* the first one; each part stops when it sees it set */
};

/* A sketch with any problem is dropped in silence. The whole unit is then decoded, and judged. */
static const char unfit_for_sketch[] = "it cannot be sketched";

/* Records a problem, unless it is NULL, and tells whether all is still well. */
static inline bool decoding_check(struct decoding *decoding, const char *problem)
{
    if (unlikely(problem) && !decoding->problem)
        decoding->problem = problem;
    return !decoding->problem;
}

static inline bool decoding_check_memory(struct decoding *decoding, bool had_room)
{
    return decoding_check(decoding, had_room ? NULL : elf_out_of_memory);
}

static inline uint32_t decoding_add_file(struct decoding *decoding, uint64_t file)
{
    struct unit_code *code = decoding->code;
    const char *path;
    decoding_check(decoding, line_header_path(&decoding->line_header, file, &code->arena, &path));
    if (!path || !decoding_check_memory(decoding, vector_push(&code->paths, label_of(path))))
        return NO_ID;
    decoding->line_header.files.items[file].use = (uint32_t)code->paths.count;
    return (uint32_t)code->paths.count - 1;
}

/* Makes sure that a file is among the unit's paths, and gives its number there. */
static inline uint32_t decoding_use_file(struct decoding *decoding, uint64_t file)
{
    const struct line_header *header = &decoding->line_header;
    uint32_t use = file < header->files.count ? header->files.items[file].use : 0;
    return use ? use - 1 : decoding_add_file(decoding, file);
}

/* origin.c: adds the scope of a function or an inlined call, and gives its number or NO_ID. */
uint32_t decode_scope(struct decoding *decoding, const struct entry *entry, uint32_t caller);

/* origin.c: adds a variable entry, which has this address, to the unit's variables. */
void decode_variable(struct decoding *decoding, const struct entry *entry, uint64_t address);

/* scopes.c finds all of the unit's scopes and variables, and sketch_scopes.c those of its spots. */
void decode_scopes(struct decoding *decoding);
void sketch_scopes(struct decoding *decoding);

/* lines.c keeps all rows, and sketch_lines.c those of the spots. These come after the scopes. */
void decode_lines(struct decoding *decoding);
void sketch_lines(struct decoding *decoding);

#endif
