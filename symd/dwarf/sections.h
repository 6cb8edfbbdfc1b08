/* The DWARF sections of one ELF file. The ELF file owns the bytes. */
#ifndef DWARF_SECTIONS_H
#define DWARF_SECTIONS_H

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
    const struct sections *supplement; /* from dwz; NULL if there is none, or it is missing */

    /* The first section that could not be loaded, and why. It is left empty. */
    const char *failed_name;
    const char *problem;
};

/* Loads only the sections above, inflating them on up to `threads` threads. */
void sections_load(struct sections *sections, struct elf_file *elf, bool is_split,
                   unsigned threads);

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
