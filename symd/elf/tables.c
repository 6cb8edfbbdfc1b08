#include "symd/elf/tables.h"

#include <limits.h>

static size_t index_of(const struct elf_file *file, const struct elf_section *section)
{
    return (size_t)(section - file->sections.items);
}

static Elf_Data *read_entries(const struct elf_file *file, const struct elf_section *section,
                              Elf_Type type, size_t *count)
{
    Elf_Scn *handle = section ? elf_getscn(file->handle, index_of(file, section)) : NULL;
    if (handle && (section->header.sh_flags & SHF_COMPRESSED))
        elf_compress(handle, 0, 0); /* inflates it; if that fails, its type stays ELF_T_CHDR */
    Elf_Data *data = elf_getdata(handle, NULL);
    if (!data || !data->d_buf || data->d_type != type)
        return NULL;
    *count = min_u64(data->d_size / gelf_fsize(file->handle, type, 1, EV_CURRENT), INT_MAX);
    return data;
}

static struct bytes read_names(const struct elf_file *file, const struct elf_section *section)
{
    if (!section || !(section->header.sh_flags & SHF_COMPRESSED))
        return elf_file_stored_bytes(file, section);
    size_t size = 0;
    Elf_Data *data = read_entries(file, section, ELF_T_BYTE, &size);
    return (struct bytes){data ? data->d_buf : NULL, size};
}

struct elf_symbols elf_symbols_open(const struct elf_file *file, const struct elf_section *section)
{
    struct elf_symbols table = {.file = file};
    table.entries = read_entries(file, section, ELF_T_SYM, &table.count);
    if (!table.entries)
        return table;
    table.names =
        string_table(read_names(file, elf_file_section_at(file, section->header.sh_link)));
    const struct elf_section *wide = elf_file_section_of_type(file, SHT_SYMTAB_SHNDX);
    if (wide && wide->header.sh_link == index_of(file, section))
        table.wide_section_indexes = read_entries(file, wide, ELF_T_WORD, &(size_t){0});
    return table;
}

bool elf_symbols_get(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol)
{
    GElf_Sym entry;
    Elf32_Word wide_index = 0;
    if (index >= table->count || !gelf_getsymshndx(table->entries, table->wide_section_indexes,
                                                   (int)index, &entry, &wide_index))
        return false;
    uint32_t section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : wide_index;
    *symbol = (struct elf_symbol){
        .name = string_at(table->names, entry.st_name),
        .address = entry.st_value,
        .size = entry.st_size,
        .section = elf_file_section_at(table->file, section),
        .type = GELF_ST_TYPE(entry.st_info),
        .binding = GELF_ST_BIND(entry.st_info),
    };
    if (table->file->type == ET_REL && symbol->section)
        symbol->address += symbol->section->header.sh_addr;
    return true;
}

struct elf_relocations elf_relocations_open(const struct elf_file *file,
                                            const struct elf_section *section)
{
    struct elf_relocations table = {0};
    if (!section || (section->header.sh_type != SHT_REL && section->header.sh_type != SHT_RELA))
        return table;
    table.has_addends = section->header.sh_type == SHT_RELA;
    table.entries =
        read_entries(file, section, table.has_addends ? ELF_T_RELA : ELF_T_REL, &table.count);
    table.symbols = elf_symbols_open(file, elf_file_section_at(file, section->header.sh_link));
    return table;
}

bool elf_relocations_get(const struct elf_relocations *table, size_t index,
                         struct elf_relocation *relocation)
{
    GElf_Rela entry = {0};
    GElf_Rel plain;
    if (index >= table->count)
        return false;
    if (table->has_addends) {
        if (!gelf_getrela(table->entries, (int)index, &entry))
            return false;
    } else if (gelf_getrel(table->entries, (int)index, &plain)) {
        entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    } else {
        return false;
    }
    *relocation =
        (struct elf_relocation){entry.r_offset, (uint32_t)GELF_R_TYPE(entry.r_info),
                                (uint32_t)GELF_R_SYM(entry.r_info), (uint64_t)entry.r_addend};
    return true;
}
