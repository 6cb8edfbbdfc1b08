#include "symd/elf/relocate.h"

#include "symd/elf/relocation_rules.h"
#include "symd/elf/tables.h"

/* A table of an unknown kind counts too: left unapplied, it would make every name the first. */
static bool is_relocation_table(const GElf_Shdr *header)
{
    return header->sh_type == SHT_RELA || header->sh_type == SHT_REL ||
           header->sh_type == SECTION_TYPE_CREL || (header->sh_flags & SHF_INFO_LINK);
}

static const struct elf_section *find_relocations(const struct elf_file *file,
                                                  const struct elf_section *target)
{
    if (file->type != ET_REL)
        return NULL;
    vector_each(section, &file->sections)
        if (is_relocation_table(&section->header) && section->header.sh_size &&
            elf_file_section_at(file, section->header.sh_info) == target)
            return section;
    return NULL;
}

bool elf_needs_relocation(const struct elf_file *file, const struct elf_section *section)
{
    return find_relocations(file, section) != NULL;
}

static void store(uint8_t *place, unsigned size, uint64_t value, bool big_endian)
{
    for (unsigned i = 0; i < size; i++, value >>= 8)
        place[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

static void store_uleb(uint8_t *place, const uint8_t *end, uint64_t value)
{
    for (; place < end; place++, value >>= 7)
        *place = (uint8_t)((*place & 0x80) | (value & 0x7f));
}

const char *elf_relocate(struct elf_file *file, const struct elf_section *section,
                         uint8_t *contents, size_t size)
{
    static const char damaged[] = "has damaged relocations";
    HOLD_LOCK(&file->libelf_lock);
    struct elf_relocations table = elf_relocations_open(file, find_relocations(file, section));
    if (!table.left)
        return "has relocations in a form that symd cannot read; link the object first";
    while (table.left) {
        struct elf_relocation relocation;
        struct elf_symbol symbol;
        if (!elf_relocations_next(&table, &relocation) ||
            !elf_symbols_get(&table.symbols, relocation.symbol, &symbol))
            return damaged;
        const struct relocation_rule *rule = relocation_rule_of(file->machine, relocation.type);
        if (!rule)
            return "has a kind of relocation that symd does not know; link the object first";
        if (rule->action == IGNORE)
            continue;
        struct cursor place =
            cursor_at((struct bytes){contents, size}, relocation.offset, file->big_endian);
        uint64_t old =
            rule->size == AS_ENCODED ? cursor_uleb(&place) : cursor_uint(&place, rule->size);
        if (place.overrun)
            return damaged;
        uint64_t value = symbol.address + relocation.addend;
        if (rule->action == SUBTRACT)
            value = old - value;
        else if (rule->action == ADD || !table.has_addends)
            value += old;
        if (rule->size == AS_ENCODED)
            store_uleb(contents + relocation.offset, place.at, value);
        else
            store(contents + relocation.offset, rule->size, value, file->big_endian);
    }
    return NULL;
}
