#include "symd/unwind/functions.h"

#include "symd/base/sort.h"
#include "symd/elf/segments.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    ENCODING_FORM = 0x0f,
    ENCODING_BASE = 0x70,
};

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & ENCODING_FORM) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static GElf_Shdr header_for(const struct elf_file *file, uint64_t address, uint64_t size)
{
    struct bytes rest = elf_bytes_at(file, address);
    return (GElf_Shdr){.sh_type = SHT_PROGBITS,
                       .sh_flags = SHF_ALLOC,
                       .sh_addr = address,
                       .sh_offset = rest.size ? (uint64_t)(rest.data - file->image.data) : 0,
                       .sh_size = min_u64(size, rest.size)};
}

/* Entries start with their lengths, and a length of 0 ends them. */
static uint64_t size_of_entries(const struct elf_file *file, struct bytes rest)
{
    struct cursor cursor = elf_file_cursor(file, rest);
    for (uint32_t length; (length = cursor_u32(&cursor));)
        cursor_skip(&cursor, length);
    return rest.size - cursor_left(&cursor);
}

void find_eh_frame(const struct elf_file *file, struct elf_section *frames,
                   struct elf_section *index)
{
    const struct elf_section *named_frames = elf_file_section(file, ".eh_frame");
    const struct elf_section *named_index = elf_file_section(file, ".eh_frame_hdr");
    frames->header = named_frames ? named_frames->header : (GElf_Shdr){0};
    index->header = named_index ? named_index->header : (GElf_Shdr){0};
    const GElf_Phdr *segment = elf_segment_of_type(file, PT_GNU_EH_FRAME);
    if (file->sections.count || !segment)
        return;
    index->header = header_for(file, segment->p_vaddr, segment->p_filesz);
    struct cursor cursor = elf_file_cursor(file, elf_file_stored_bytes(file, index));
    uint8_t version = cursor_u8(&cursor), encoding = cursor_u8(&cursor);
    cursor_skip(&cursor, 2); /* the encodings of its table */
    uint64_t address = read_encoded(&cursor, encoding);
    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
        address += segment->p_vaddr + 4;
    if (version == 1 && !cursor.overrun)
        frames->header =
            header_for(file, address, size_of_entries(file, elf_bytes_at(file, address)));
}

/* How the entries that share this common one write their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *common)
{
    struct bytes bytes = {common->augmentation_data, common->augmentation_data_size};
    struct cursor data = cursor_at(bytes, 0, HOST_IS_BIG_ENDIAN);
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'L')
            cursor_u8(&data);
        else if (*letter == 'P')
            read_encoded(&data, cursor_u8(&data));
    }
    return DW_EH_PE_absptr;
}

/* Entries in a row mostly share a common one. */
struct common_entry {
    Dwarf_Off offset;
    bool is_sound;
    uint8_t encoding;
};

static struct common_entry read_common_entry(const uint8_t *identity, Elf_Data *data,
                                             bool is_eh_frame, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    bool is_sound = offset < data->d_size &&
                    !dwarf_next_cfi(identity, data, is_eh_frame, offset, &(Dwarf_Off){0}, &entry) &&
                    dwarf_cfi_cie_p(&entry);
    return (struct common_entry){offset, is_sound, is_sound ? address_encoding(&entry.cie) : 0};
}

bool list_functions(range_list *functions, const struct elf_file *file,
                    const struct elf_section *section, bool is_eh_frame)
{
    struct bytes bytes = elf_file_stored_bytes(file, section);
    Elf_Data data = {.d_buf = (void *)bytes.data, .d_size = bytes.size};
    const uint8_t *identity = file->image.data;
    AUTO_VECTOR keyed_list ranges = {0};
    struct common_entry common = {.offset = UINT64_MAX};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         dwarf_next_cfi(identity, &data, is_eh_frame, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (entry.fde.CIE_pointer != common.offset)
            common = read_common_entry(identity, &data, is_eh_frame, entry.fde.CIE_pointer);
        if (!common.is_sound)
            continue;
        uint8_t encoding = common.encoding;
        uint64_t offset = (uint64_t)(entry.fde.start - bytes.data);
        struct cursor fields = cursor_at(bytes, offset, file->big_endian);
        uint64_t start = read_encoded(&fields, encoding);
        uint64_t size = read_encoded(&fields, encoding);
        if (!start || !size || fields.overrun) /* the linker discarded it */
            continue;
        if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
            start += section->header.sh_addr + offset;
        if (!vector_push(&ranges, {start, add_saturating(start, size)}))
            return false;
    }
    if (!keyed_sort(&ranges) || !vector_reserve(functions, ranges.count))
        return false;
    vector_each(range, &ranges)
        functions->items[functions->count++] = (struct address_range){range->key, range->value};
    return true;
}
