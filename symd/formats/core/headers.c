#include "symd/formats/core/headers.h"

struct bytes bytes_within(struct bytes bytes, uint64_t offset, uint64_t size)
{
    struct cursor cursor = cursor_at(bytes, offset, false);
    return cursor_bytes(&cursor, min_u64(size, cursor_left(&cursor)));
}

static uint64_t number_at(struct bytes bytes, uint64_t offset, unsigned size)
{
    struct cursor cursor = cursor_at(bytes, offset, false);
    return cursor_uint(&cursor, size);
}

#define FIELD(bytes, type, field) \
    number_at(bytes, offsetof(type, field), sizeof(((type *)NULL)->field))

bool elf_headers_open(struct elf_headers *headers, struct bytes bytes)
{
    if (!bytes_start_with(bytes, ELFMAG "\2\1") || bytes.size < sizeof(Elf64_Ehdr) ||
        FIELD(bytes, Elf64_Ehdr, e_phentsize) != sizeof(Elf64_Phdr))
        return false;
    uint64_t start = FIELD(bytes, Elf64_Ehdr, e_phoff), count = FIELD(bytes, Elf64_Ehdr, e_phnum);
    /* A larger count is in a section header at the end, which a truncated core has lost. */
    if (count == PN_XNUM) {
        struct bytes section = bytes_within(bytes, FIELD(bytes, Elf64_Ehdr, e_shoff), UINT64_MAX);
        count = FIELD(section, Elf64_Shdr, sh_info) ?: count;
    }
    *headers = (struct elf_headers){
        .type = (uint16_t)FIELD(bytes, Elf64_Ehdr, e_type),
        .machine = (uint16_t)FIELD(bytes, Elf64_Ehdr, e_machine),
        .segments = cursor_at(bytes_within(bytes, start, count * sizeof(Elf64_Phdr)), 0, false),
    };
    return true;
}

bool elf_headers_next(struct elf_headers *headers, Elf64_Phdr *segment)
{
    struct cursor *cursor = &headers->segments;
    segment->p_type = cursor_u32(cursor);
    segment->p_flags = cursor_u32(cursor);
    segment->p_offset = cursor_u64(cursor);
    segment->p_vaddr = cursor_u64(cursor);
    segment->p_paddr = cursor_u64(cursor);
    segment->p_filesz = cursor_u64(cursor);
    segment->p_memsz = cursor_u64(cursor);
    segment->p_align = cursor_u64(cursor);
    return !cursor->overrun;
}
