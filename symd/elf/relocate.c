#include "symd/elf/relocate.h"

#include "symd/elf/tables.h"

enum action {
    IGNORE,
    SET,
    ADD,
    SUBTRACT
};

/* From the RISC-V psABI; they are newer than the C library's elf.h. */
enum {
    RISCV_SET_ULEB128 = 60,
    RISCV_SUB_ULEB128 = 61
};

/* The size of a ULEB128 number, which keeps the length that the assembler gave it. */
enum {
    AS_ENCODED = UINT8_MAX
};

struct rule {
    uint16_t machine;
    uint16_t type;
    uint8_t action;
    uint8_t size;
};

/* What compilers put in debug sections. Offsets of thread-local variables are of no use to us. */
static const struct rule rules[] = {
    {EM_X86_64, R_X86_64_32, SET, 4},
    {EM_X86_64, R_X86_64_64, SET, 8},
    {EM_X86_64, R_X86_64_32S, SET, 4},
    {EM_X86_64, R_X86_64_DTPOFF32, IGNORE, 0},
    {EM_X86_64, R_X86_64_DTPOFF64, IGNORE, 0},
    {EM_386, R_386_32, SET, 4},
    {EM_386, R_386_TLS_LDO_32, IGNORE, 0},
    {EM_AARCH64, R_AARCH64_ABS32, SET, 4},
    {EM_AARCH64, R_AARCH64_ABS64, SET, 8},
    {EM_ARM, R_ARM_ABS32, SET, 4},
    {EM_ARM, R_ARM_TLS_LDO32, IGNORE, 0},
    {EM_PPC, R_PPC_ADDR32, SET, 4},
    {EM_PPC, R_PPC_DTPREL32, IGNORE, 0},
    {EM_PPC64, R_PPC64_ADDR32, SET, 4},
    {EM_PPC64, R_PPC64_ADDR64, SET, 8},
    {EM_PPC64, R_PPC64_DTPREL64, IGNORE, 0},
    {EM_S390, R_390_32, SET, 4},
    {EM_S390, R_390_64, SET, 8},
    {EM_S390, R_390_TLS_LDO64, IGNORE, 0},
    {EM_RISCV, R_RISCV_32, SET, 4},
    {EM_RISCV, R_RISCV_64, SET, 8},
    {EM_RISCV, R_RISCV_ADD16, ADD, 2},
    {EM_RISCV, R_RISCV_ADD32, ADD, 4},
    {EM_RISCV, R_RISCV_ADD64, ADD, 8},
    {EM_RISCV, R_RISCV_SUB16, SUBTRACT, 2},
    {EM_RISCV, R_RISCV_SUB32, SUBTRACT, 4},
    {EM_RISCV, R_RISCV_SUB64, SUBTRACT, 8},
    {EM_RISCV, RISCV_SET_ULEB128, SET, AS_ENCODED},
    {EM_RISCV, RISCV_SUB_ULEB128, SUBTRACT, AS_ENCODED},
};

static const struct rule *find_rule(uint16_t machine, uint32_t type)
{
    static const struct rule none = {.action = IGNORE};
    if (type == 0)
        return &none;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].machine == machine && rules[i].type == type)
            return &rules[i];
    return NULL;
}

static const struct elf_section *find_relocations(const struct elf_file *file,
                                                  const struct elf_section *target)
{
    if (file->type != ET_REL)
        return NULL;
    vector_each(section, &file->sections)
        if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
            section->header.sh_size && elf_file_section_at(file, section->header.sh_info) == target)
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
    for (size_t i = 0; i < table.count; i++) {
        struct elf_relocation relocation;
        struct elf_symbol symbol;
        if (!elf_relocations_get(&table, i, &relocation) ||
            !elf_symbols_get(&table.symbols, relocation.symbol, &symbol))
            return damaged;
        const struct rule *rule = find_rule(file->machine, relocation.type);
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
    return table.count ? NULL : damaged;
}
