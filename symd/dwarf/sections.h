/* The DWARF sections of one ELF file. The ELF file owns the bytes. */
#ifndef DWARF_SECTIONS_H
#define DWARF_SECTIONS_H

#include "symd/elf/inflate.h"
#include "symd/elf/section.h"

enum section_id {
    SECTION_INFO, /* the largest first, since they are inflated in this order */
    SECTION_STRINGS,
    SECTION_LINE,
    SECTION_RANGES,
    SECTION_RANGE_LISTS,
    SECTION_ABBREVIATIONS,
    SECTION_STRING_OFFSETS,
    SECTION_ADDRESSES,
    SECTION_LINE_STRINGS,
    SECTION_ADDRESS_HINTS,
    SECTION_PACKAGE_INDEX,
    SECTION_COUNT,
};

struct sections {
    struct elf_file *elf;
    bool is_split; /* a .dwo or .dwp file */
    struct bytes bytes[SECTION_COUNT];
    /* Where one is set, read only through sections_contribution() and sections_string(). */
    struct inflation *on_demand[SECTION_COUNT];
    const struct sections *supplement; /* from dwz; NULL if there is none, or it is missing */

    /* The first section that could not be loaded, and why. It is left empty. */
    const char *failed_name;
    const char *problem;
};

/* Loads only the sections above. Only the three largest can be loaded sparingly. */
void sections_load(struct sections *sections, struct elf_file *elf, bool is_split,
                   struct section_wishes wishes);

bool sections_are_slow_to_load(const struct elf_file *elf);

/* Whether loading sparingly would save much. */
bool sections_may_be_spared(const struct elf_file *elf);

/* Before all of .debug_info is read. */
void sections_need_all_units(const struct sections *sections);

/* A cursor at a unit or a line program. It may be read through that, and a word past its end. */
struct cursor sections_contribution(const struct sections *sections, enum section_id id,
                                    uint64_t offset);

/* Of .debug_str; or NULL. */
static inline const char *sections_string(const struct sections *sections, uint64_t offset)
{
    if (unlikely(sections->on_demand[SECTION_STRINGS]))
        inflation_need_string(sections->on_demand[SECTION_STRINGS], offset);
    return string_at(sections->bytes[SECTION_STRINGS], offset);
}

/*
 * Says that a pass over `total` bytes of .debug_info has come from `before` to `after`. Now and
 * then, this gives back the pages of the sections that are read once: they would be most of our
 * memory.
 */
void sections_note_progress(const struct sections *sections, uint64_t before, uint64_t after,
                            uint64_t total);

static inline struct cursor sections_cursor(const struct sections *sections, enum section_id id,
                                            uint64_t offset)
{
    return cursor_at(sections->bytes[id], offset, sections->elf->big_endian);
}

/* Zeros read as an empty list or name, and compilers do write those; but never this many. */
static inline bool section_is_wiped_at(struct cursor cursor)
{
    const unsigned implausible_words = 32;
    for (unsigned i = 0; i < implausible_words; i++)
        if (cursor_u64(&cursor) || cursor.overrun)
            return false;
    return true;
}

#endif
