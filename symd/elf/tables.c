#include "symd/elf/tables.h"

#include "symd/elf/segments.h"

static size_t index_of(const struct elf_file *file, const struct elf_section *section)
{
    return (size_t)(section - file->sections.items);
}

static struct bytes contents_of(const struct elf_file *file, const struct elf_section *section)
{
    if (!section || !(section->header.sh_flags & SHF_COMPRESSED))
        return elf_file_stored_bytes(file, section);
    Elf_Scn *handle = elf_getscn(file->handle, index_of(file, section));
    elf_compress(handle, 0, 0); /* inflates it; if that fails, its type stays ELF_T_CHDR */
    Elf_Data *data = elf_rawdata(handle, NULL);
    return data && data->d_buf && data->d_type != ELF_T_CHDR
               ? (struct bytes){data->d_buf, data->d_size}
               : (struct bytes){0};
}

static size_t symbol_size(const struct elf_file *file)
{
    return file->address_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static struct elf_symbols symbols_in(const struct elf_file *file, const struct elf_section *section)
{
    struct elf_symbols table = {.file = file};
    if (!section ||
        (section->header.sh_type != SHT_SYMTAB && section->header.sh_type != SHT_DYNSYM))
        return table;
    table.entries = contents_of(file, section);
    table.count = table.entries.size / symbol_size(file);
    table.names =
        string_table(contents_of(file, elf_file_section_at(file, section->header.sh_link)));
    const struct elf_section *wide = elf_file_section_of_type(file, SHT_SYMTAB_SHNDX);
    if (wide && wide->header.sh_link == index_of(file, section))
        table.wide_section_indexes = contents_of(file, wide);
    return table;
}

static struct elf_symbols symbols_for_loader(const struct elf_file *file)
{
    struct bytes entries = elf_bytes_at(file, elf_dynamic_value(file, DT_SYMTAB));
    struct bytes names = elf_bytes_at(file, elf_dynamic_value(file, DT_STRTAB));
    names.size = min_u64(names.size, elf_dynamic_value(file, DT_STRSZ));
    return (struct elf_symbols){
        .file = file,
        .entries = entries,
        .names = string_table(names),
        .count = min_u64(elf_dynamic_symbol_count(file), entries.size / symbol_size(file)),
    };
}

struct elf_symbols elf_symbols_of_type(const struct elf_file *file, uint32_t type)
{
    return type == SHT_DYNSYM && file->sections.count == 0
               ? symbols_for_loader(file)
               : symbols_in(file, elf_file_section_of_type(file, type));
}

static GElf_Sym read_symbol(const struct elf_symbols *table, size_t index)
{
    const struct elf_file *file = table->file;
    struct cursor cursor = cursor_at(table->entries, index * symbol_size(file), file->big_endian);
    GElf_Sym entry = {.st_name = cursor_u32(&cursor)};
    if (file->address_size == 4) {
        entry.st_value = cursor_u32(&cursor);
        entry.st_size = cursor_u32(&cursor);
    }
    entry.st_info = cursor_u8(&cursor);
    entry.st_other = cursor_u8(&cursor);
    entry.st_shndx = cursor_u16(&cursor);
    if (file->address_size == 8) {
        entry.st_value = cursor_u64(&cursor);
        entry.st_size = cursor_u64(&cursor);
    }
    return entry;
}

static bool find_home(const struct elf_file *file, uint32_t section_index, uint64_t address,
                      struct elf_home *home)
{
    const struct elf_section *section = elf_file_section_at(file, section_index);
    const GElf_Phdr *segment =
        section_index && !file->sections.count ? elf_segment_at(file, address) : NULL;
    if (section)
        *home = (struct elf_home){section->header.sh_addr, section->header.sh_size,
                                  section->header.sh_flags};
    else if (segment)
        *home = (struct elf_home){segment->p_vaddr, segment->p_memsz,
                                  SHF_ALLOC | (segment->p_flags & PF_X ? SHF_EXECINSTR : 0)};
    return section || segment;
}

bool elf_symbols_get(const struct elf_symbols *table, size_t index, struct elf_symbol *symbol)
{
    if (index >= table->count)
        return false;
    const struct elf_file *file = table->file;
    GElf_Sym entry = read_symbol(table, index);
    uint32_t section = entry.st_shndx;
    if (section >= SHN_LORESERVE) {
        struct cursor wide = cursor_at(table->wide_section_indexes, index * 4, file->big_endian);
        section = cursor_u32(&wide);
    }
    *symbol = (struct elf_symbol){
        .name = string_at(table->names, entry.st_name),
        .address = entry.st_value,
        .size = entry.st_size,
        .type = GELF_ST_TYPE(entry.st_info),
        .binding = GELF_ST_BIND(entry.st_info),
    };
    symbol->has_home = find_home(file, section, symbol->address, &symbol->home);
    if (file->type == ET_REL)
        symbol->address += symbol->home.address;
    return true;
}

static size_t relocation_size(const struct elf_relocations *table)
{
    return (size_t)table->symbols.file->address_size * (2U + table->has_addends);
}

struct elf_relocations elf_relocations_open(const struct elf_file *file,
                                            const struct elf_section *section)
{
    uint32_t type = section ? section->header.sh_type : SHT_NULL;
    struct elf_relocations table = {.is_compact = type == SECTION_TYPE_CREL};
    if (type != SHT_REL && type != SHT_RELA && !table.is_compact)
        return table;
    table.entries = elf_file_cursor(file, contents_of(file, section));
    table.symbols = symbols_in(file, elf_file_section_at(file, section->header.sh_link));
    if (table.is_compact) {
        uint64_t header = cursor_uleb(&table.entries);
        table.left = header >> 3;
        table.has_addends = header & 4;
        table.offset_shift = header & 3;
    } else {
        table.has_addends = type == SHT_RELA;
        table.left = cursor_left(&table.entries) / relocation_size(&table);
    }
    return table;
}

static struct elf_relocation read_plain(struct elf_relocations *table)
{
    const struct elf_file *file = table->symbols.file;
    struct cursor *cursor = &table->entries;
    struct elf_relocation entry = {.offset = cursor_uint(cursor, file->address_size)};
    if (file->address_size == 8 && file->machine == EM_MIPS) {
        /* Its second half is four bytes in either byte order, the main type last. */
        entry.symbol = cursor_u32(cursor);
        cursor_skip(cursor, 3);
        entry.type = cursor_u8(cursor);
    } else {
        unsigned type_bits = file->address_size == 8 ? 32 : 8;
        uint64_t info = cursor_uint(cursor, file->address_size);
        entry.symbol = (uint32_t)(info >> type_bits);
        entry.type = (uint32_t)(info & ((UINT64_C(1) << type_bits) - 1));
    }
    if (table->has_addends)
        entry.addend =
            file->address_size == 8 ? cursor_u64(cursor) : (uint64_t)(int32_t)cursor_u32(cursor);
    return entry;
}

/* An entry opens with the step to its offset, above one bit for each other field that changes. */
static struct elf_relocation read_compact(struct elf_relocations *table)
{
    struct cursor *cursor = &table->entries;
    struct elf_relocation *entry = &table->previous;
    uint64_t opening = cursor_uleb(cursor);
    entry->offset += opening >> (2 + table->has_addends) << table->offset_shift;
    if (table->symbols.file->address_size == 4)
        entry->offset &= UINT32_MAX;
    entry->symbol += opening & 1 ? (uint32_t)cursor_sleb(cursor) : 0;
    entry->type += opening & 2 ? (uint32_t)cursor_sleb(cursor) : 0;
    entry->addend += opening & 4 && table->has_addends ? (uint64_t)cursor_sleb(cursor) : 0;
    return *entry;
}

bool elf_relocations_next(struct elf_relocations *table, struct elf_relocation *relocation)
{
    if (!table->left)
        return false;
    *relocation = table->is_compact ? read_compact(table) : read_plain(table);
    table->left -= !table->entries.overrun;
    return !table->entries.overrun;
}

bool elf_relocations_skip(struct elf_relocations *table, uint64_t count)
{
    if (table->is_compact || count >= table->left)
        return false;
    table->left -= count;
    return cursor_skip(&table->entries, count * relocation_size(table));
}
