/* Where a module's code and data lie, and how file offsets map to addresses. Plain records. */
#ifndef ELF_LAYOUT_H
#define ELF_LAYOUT_H

#include "symd/base/intervals.h"
#include "symd/elf/file.h"

struct region {
    uint64_t start;
    uint64_t end;
    bool is_code;
};

struct segment {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
};

struct layout {
    VECTOR(struct region) regions; /* sorted and disjoint */
    struct region most_code;       /* the largest such region, to save a search; may be empty */
    /* None for a debug file, whose offsets are not the program's. */
    VECTOR(struct segment) segments;
    uint8_t address_size;
    bool has_mode_bit; /* the lowest of a return address picks Thumb, MIPS16 or microMIPS code */
};

bool layout_add_regions(struct layout *layout, const struct elf_file *file);
bool layout_add_segments(struct layout *layout, const struct elf_file *file);
void layout_free(struct layout *layout);

static inline bool elf_has_mode_bit(const struct elf_file *file)
{
    return file->machine == EM_ARM || file->machine == EM_MIPS;
}

/*
 * What to add to an address of `debug` to get that of `program`. prelink moves a whole library
 * after its debug file has been split off.
 */
uint64_t elf_displacement(const struct elf_file *program, const struct elf_file *debug);

/* Whether `moved` is `debug` with its code displaced, and not otherwise changed in layout. */
bool elf_is_displaced_copy(const struct elf_file *moved, const struct elf_file *debug);

/* Whether both have code at the same addresses, as two files of one build do. */
bool layout_same_code(const struct layout *a, const struct layout *b);

bool layout_address_of_offset(const struct layout *layout, uint64_t offset, uint64_t *address);

static inline const struct region *layout_region_at(const struct layout *layout, uint64_t address)
{
    const struct region *regions = layout->regions.items;
    size_t passed = count_up_to(regions, layout->regions.count, sizeof *regions, address);
    return passed && address < regions[passed - 1].end ? &regions[passed - 1] : NULL;
}

static inline bool layout_is_code(const struct layout *layout, uint64_t address)
{
    if (address - layout->most_code.start < layout->most_code.end - layout->most_code.start)
        return true;
    const struct region *region = layout_region_at(layout, address);
    return region && region->is_code;
}

#endif
