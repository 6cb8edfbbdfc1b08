#include "symd/elf/got.h"

#include "symd/base/intervals.h"

static void list_slots(struct got *got, const struct elf_file *file, const GElf_Shdr *header)
{
    struct cursor entries =
        elf_file_cursor(file, elf_file_stored_bytes(file, elf_file_section(file, ".rela.dyn")));
    while (cursor_left(&entries) >= sizeof(Elf64_Rela)) {
        uint64_t slot = cursor_u64(&entries);
        bool is_local = cursor_u64(&entries) == R_X86_64_RELATIVE;
        uint64_t target = cursor_u64(&entries);
        if (slot - header->sh_addr < header->sh_size)
            got->failed |= !vector_push(&got->slots, {slot, is_local ? target : 0});
    }
    got->failed |= !keyed_sort(&got->slots);
    got->is_listed = true;
}

uint64_t got_target(struct got *got, const struct elf_file *file, uint64_t slot)
{
    got->section = got->section ?: elf_file_section_header(file, ".got");
    const GElf_Shdr *header = got->section ? &got->section->header : NULL;
    if (!header || slot - header->sh_addr >= header->sh_size)
        return 0;
    if (!got->is_listed)
        list_slots(got, file, header);
    if (got->failed)
        return 0;
    const struct keyed *slots = got->slots.items;
    size_t passed = count_up_to(slots, got->slots.count, sizeof *slots, slot);
    return passed && slots[passed - 1].key == slot ? slots[passed - 1].value : GOT_AS_STORED;
}

void got_free(struct got *got)
{
    vector_free(&got->slots);
}
