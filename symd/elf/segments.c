#include "symd/elf/segments.h"

const GElf_Phdr *elf_segment_of_type(const struct elf_file *file, uint32_t type)
{
    vector_each(segment, &file->program_headers)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const GElf_Phdr *elf_segment_at(const struct elf_file *file, uint64_t address)
{
    vector_each(segment, &file->program_headers)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

struct bytes elf_bytes_at(const struct elf_file *file, uint64_t address)
{
    const GElf_Phdr *segment = elf_segment_at(file, address);
    if (!segment)
        return (struct bytes){0};
    struct cursor image = cursor_at(file->image, segment->p_offset, false);
    /* sstrip cuts off the zeros at a file's end. */
    struct cursor stored = cursor_split(&image, min_u64(segment->p_filesz, cursor_left(&image)));
    cursor_skip(&stored, address - segment->p_vaddr);
    return cursor_bytes(&stored, cursor_left(&stored));
}

uint64_t elf_dynamic_value(const struct elf_file *file, uint64_t tag)
{
    const GElf_Phdr *dynamic = elf_segment_of_type(file, PT_DYNAMIC);
    if (!dynamic)
        return 0;
    struct cursor cursor = elf_file_cursor(file, elf_bytes_at(file, dynamic->p_vaddr));
    for (uint64_t found; (found = cursor_uint(&cursor, file->address_size)) != DT_NULL;) {
        uint64_t value = cursor_uint(&cursor, file->address_size);
        if (found == tag)
            return value;
    }
    return 0;
}

/* The last symbol ends the chain that starts last. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, struct cursor table)
{
    uint32_t bucket_count = cursor_u32(&table);
    uint32_t first_hashed = cursor_u32(&table);
    uint64_t filter_words = cursor_u32(&table);
    cursor_skip(&table, 4 + filter_words * file->address_size);
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !table.overrun; i++)
        last = max_u64(last, cursor_u32(&table));
    if (last < first_hashed)
        return first_hashed;
    cursor_skip(&table, (last - first_hashed) * 4);
    while (!(cursor_u32(&table) & 1) && !table.overrun)
        last++;
    return table.overrun ? 0 : last + 1;
}

uint64_t elf_dynamic_symbol_count(const struct elf_file *file)
{
    uint64_t gnu = elf_dynamic_value(file, DT_GNU_HASH), classic = elf_dynamic_value(file, DT_HASH);
    struct cursor table = elf_file_cursor(file, elf_bytes_at(file, gnu ? gnu : classic));
    if (gnu)
        return count_by_gnu_hash(file, table);
    cursor_u32(&table); /* buckets */
    return classic ? cursor_u32(&table) : 0;
}
