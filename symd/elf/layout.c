#include "symd/elf/layout.h"

enum {
    CODE,
    DATA
}; /* code wins where damaged or overlaid sections overlap */

static bool add_part(interval_list *parts, uint64_t start, uint64_t size, bool is_code)
{
    return vector_push(
        parts, (struct interval){start, add_saturating(start, size), 0, is_code ? CODE : DATA});
}

static bool list_parts(interval_list *parts, const struct elf_file *file)
{
    vector_each(section, &file->sections) {
        const GElf_Shdr *header = &section->header;
        /* Thread-local sections are templates: no variable lives at their addresses. */
        if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            !add_part(parts, header->sh_addr, header->sh_size, header->sh_flags & SHF_EXECINSTR))
            return false;
    }
    vector_each(segment, &file->program_headers)
        if (file->sections.count == 0 && segment->p_type == PT_LOAD &&
            !add_part(parts, segment->p_vaddr, segment->p_memsz, segment->p_flags & PF_X))
            return false;
    return true;
}

bool layout_add_regions(struct layout *layout, const struct elf_file *file)
{
    AUTO_VECTOR interval_list parts = {0};
    CLEANUP(span_map_free) struct span_map map = {0};
    if (!list_parts(&parts, file) || !span_map_build(&map, &parts))
        return false;
    layout->address_size = file->address_size;
    layout->has_mode_bit = elf_has_mode_bit(file);
    for (size_t i = 0; i + 1 < map.count; i++)
        if (map.values[i] != NO_ID &&
            !vector_push(&layout->regions,
                         (struct region){map.starts[i], map.starts[i + 1], map.values[i] == CODE}))
            return false;
    struct region *most = &layout->most_code;
    vector_each(region, &layout->regions)
        if (region->is_code && region->end - region->start > most->end - most->start)
            *most = *region;
    return true;
}

bool layout_add_segments(struct layout *layout, const struct elf_file *file)
{
    if (!(file->holdings & ELF_HOLDS_CODE))
        return true;
    vector_each(header, &file->program_headers)
        if (header->p_type == PT_LOAD && header->p_filesz &&
            !vector_push(&layout->segments,
                         (struct segment){header->p_offset, header->p_filesz, header->p_vaddr}))
            return false;
    /* A relocatable object has no segments; each section is placed by itself. */
    vector_each(section, &file->sections) {
        const GElf_Shdr *header = &section->header;
        if (file->type == ET_REL && (header->sh_flags & SHF_ALLOC) &&
            header->sh_type != SHT_NOBITS &&
            !vector_push(&layout->segments,
                         (struct segment){header->sh_offset, header->sh_size, header->sh_addr}))
            return false;
    }
    return true;
}

void layout_free(struct layout *layout)
{
    vector_free(&layout->regions);
    vector_free(&layout->segments);
}

static const struct region *next_code(const struct layout *layout, size_t *index)
{
    while (*index < layout->regions.count)
        if (layout->regions.items[(*index)++].is_code)
            return &layout->regions.items[*index - 1];
    return NULL;
}

bool layout_same_code(const struct layout *a, const struct layout *b)
{
    for (size_t in_a = 0, in_b = 0;;) {
        const struct region *first = next_code(a, &in_a);
        const struct region *second = next_code(b, &in_b);
        if (!first || !second)
            return first == second;
        if (first->start != second->start || first->end != second->end)
            return false;
    }
}

/* False unless both have the section. */
static bool distance_moved(const struct elf_file *program, const struct elf_file *debug,
                           const char *name, uint64_t *distance)
{
    const struct elf_section *now = elf_file_section_header(program, name);
    const struct elf_section *before = elf_file_section_header(debug, name);
    if (now && before)
        *distance = now->header.sh_addr - before->header.sh_addr;
    return now && before;
}

uint64_t elf_displacement(const struct elf_file *program, const struct elf_file *debug)
{
    const uint64_t smallest_page = 4096;
    uint64_t code, data;
    if (!program || !debug || program == debug || program->type != ET_DYN ||
        !distance_moved(program, debug, ".text", &code) ||
        (distance_moved(program, debug, ".data", &data) && data != code))
        return 0;
    /* It moves by whole pages, unless it also widens relocations, and then it leaves a record. */
    return code % smallest_page == 0 || elf_file_section(program, ".gnu.prelink_undo") ? code : 0;
}

bool elf_is_displaced_copy(const struct elf_file *moved, const struct elf_file *debug)
{
    CLEANUP(layout_free) struct layout now = {0};
    CLEANUP(layout_free) struct layout before = {0};
    uint64_t distance = elf_displacement(moved, debug);
    if (!distance || !layout_add_regions(&now, moved) || !layout_add_regions(&before, debug))
        return false;
    vector_each(region, &before.regions) {
        region->start += distance;
        region->end += distance;
    }
    return layout_same_code(&now, &before);
}

bool layout_address_of_offset(const struct layout *layout, uint64_t offset, uint64_t *address)
{
    vector_each(segment, &layout->segments) {
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}
