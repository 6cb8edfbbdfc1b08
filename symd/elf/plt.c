/*
 * A stub jumps through a slot of the GOT, and a relocation says which function fills that slot.
 * We decode the jump rather than count entries, since linkers order and size them as they like.
 */
#include "symd/elf/plt.h"

#include "symd/base/intervals.h"
#include "symd/elf/tables.h"

#include <inttypes.h>
#include <stdio.h>

struct stub {
    uint64_t slot; /* first, as the key for searching */
    uint64_t address;
    uint64_t size;
};

typedef VECTOR(struct stub) stub_list;

struct plt {
    const struct elf_file *file;
    uint64_t address;
    struct bytes code;
    stub_list *stubs;
};

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return (value ^ sign) - sign;
}

static bool accept(struct cursor *cursor, const char *opcode)
{
    struct cursor ahead = *cursor;
    struct bytes found = cursor_bytes(&ahead, strlen(opcode));
    if (ahead.overrun || memcmp(found.data, opcode, found.size) != 0)
        return false;
    *cursor = ahead;
    return true;
}

/* The slot of the lazy-binding relocation that a stub's push names, or 0. */
static uint64_t slot_of_pushed(const struct elf_file *file, uint32_t pushed)
{
    bool is_i386 = file->machine == EM_386;
    struct elf_relocations table =
        elf_relocations_open(file, elf_file_section(file, is_i386 ? ".rel.plt" : ".rela.plt"));
    struct elf_relocation relocation;
    return elf_relocations_skip(&table, is_i386 ? pushed / sizeof(Elf32_Rel) : pushed) &&
                   elf_relocations_next(&table, &relocation)
               ? relocation.offset
               : 0;
}

static uint64_t x86_slot(const struct plt *plt, struct cursor *entry)
{
    bool has_landing_pad = accept(entry, "\xf3\x0f\x1e\xfa") || accept(entry, "\xf3\x0f\x1e\xfb");
    accept(entry, "\xf2"); /* bnd */
    /* With branch tracking the jumps are in .plt.sec, and .plt has only the lazy halves. */
    if (has_landing_pad && accept(entry, "\x68"))
        return slot_of_pushed(plt->file, cursor_u32(entry));
    if (accept(entry, "\xff\x25")) { /* jmp *disp(%rip), or on i386 jmp *absolute */
        uint64_t operand = cursor_u32(entry);
        uint64_t next = plt->address + (uint64_t)(entry->at - plt->code.data);
        return plt->file->machine == EM_386 ? operand : next + sign_extend(operand, 32);
    }
    if (plt->file->machine == EM_386 && accept(entry, "\xff\xa3")) { /* jmp *disp(%ebx) */
        const struct elf_section *got = elf_file_section(plt->file, ".got.plt");
        got = got ? got : elf_file_section(plt->file, ".got");
        return got ? (uint32_t)(got->header.sh_addr + cursor_u32(entry)) : 0;
    }
    return 0;
}

static bool decode_x86(const struct plt *plt)
{
    /* Stubs take 16 bytes, but 8 where a bare jump is followed by a two-byte no-op. */
    struct cursor first = cursor_at(plt->code, 6, false);
    uint64_t size = plt->code.data[0] == 0xff && accept(&first, "\x66\x90") ? 8 : 16;
    struct cursor cursor = cursor_at(plt->code, 0, false);
    for (uint64_t address = plt->address; cursor_left(&cursor) >= size; address += size) {
        struct cursor entry = cursor_split(&cursor, size);
        uint64_t slot = x86_slot(plt, &entry);
        if (slot && !vector_push(plt->stubs, (struct stub){slot, address, size}))
            return false;
    }
    return true;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t aarch64_slot(uint64_t address, uint32_t first, uint32_t second)
{
    if ((first & 0x9f00001f) != 0x90000010 || (second & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = sign_extend((first >> 5 & 0x7ffff) << 2 | (first >> 29 & 3), 21);
    return (address & ~(uint64_t)0xfff) + (pages << 12) + (uint64_t)(second >> 10 & 0xfff) * 8;
}

/* auipc t3, high; ld or lw t3, low(t3) */
static uint64_t riscv_slot(uint64_t address, uint32_t first, uint32_t second)
{
    if ((first & 0xfff) != 0xe17 || (second & 0xfefff) != 0xe2e03)
        return 0;
    return address + sign_extend(first & 0xfffff000, 32) + sign_extend(second >> 20, 12);
}

/* Here a stub starts at its address computation, or at a landing pad before it, and runs to the
 * next. */
static bool decode_fixed_width(const struct plt *plt,
                               uint64_t (*slot_at)(uint64_t, uint32_t, uint32_t))
{
    const uint32_t bti_c = 0xd503245f;
    size_t first_stub = plt->stubs->count;
    struct cursor cursor =
        cursor_at(plt->code, 0, false); /* instructions are always little-endian */
    uint32_t previous = 0;
    uint32_t current = cursor_u32(&cursor);
    for (uint64_t address = plt->address; cursor_left(&cursor); address += 4) {
        uint32_t next = cursor_u32(&cursor);
        uint64_t slot = slot_at(address, current, next);
        uint64_t start = previous == bti_c ? address - 4 : address;
        if (slot && plt->stubs->count > first_stub)
            vector_last(plt->stubs)->size = start - vector_last(plt->stubs)->address;
        if (slot && !vector_push(plt->stubs,
                                 (struct stub){slot, start, plt->address + plt->code.size - start}))
            return false;
        previous = current;
        current = next;
    }
    return true;
}

const struct elf_section *plt_section(const struct elf_file *file, size_t number)
{
    static const char *const names[PLT_SECTION_COUNT] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    return elf_file_section(file, names[number]);
}

static bool find_stubs(const struct elf_file *file, stub_list *stubs)
{
    bool ok = true;
    for (size_t i = 0; ok && i < PLT_SECTION_COUNT; i++) {
        const struct elf_section *section = plt_section(file, i);
        struct plt plt = {file, section ? section->header.sh_addr : 0,
                          elf_file_stored_bytes(file, section), stubs};
        if (plt.code.size == 0)
            continue;
        if (file->machine == EM_X86_64 || file->machine == EM_386)
            ok = decode_x86(&plt);
        else if (file->machine == EM_AARCH64)
            ok = decode_fixed_width(&plt, aarch64_slot);
        else if (file->machine == EM_RISCV)
            ok = decode_fixed_width(&plt, riscv_slot);
    }
    return ok;
}

static int compare_slots(const void *a, const void *b)
{
    return compare_u64(((const struct stub *)a)->slot, ((const struct stub *)b)->slot);
}

/* A file's indirect functions, listed when a stub first needs one. */
struct indirect_functions {
    const struct elf_file *file;
    bool are_listed;
    struct id_map by_resolver; /* the symbol with the plainest name */
    struct elf_symbols symbols;
};

static void indirect_functions_free(struct indirect_functions *functions)
{
    id_map_free(&functions->by_resolver);
}

static const char *name_of(const struct indirect_functions *functions, uint32_t number)
{
    struct elf_symbol symbol;
    return number != NO_ID && elf_symbols_get(&functions->symbols, number, &symbol) ? symbol.name
                                                                                    : NULL;
}

static bool list_indirect_functions(struct indirect_functions *functions)
{
    const struct elf_file *file = functions->file;
    functions->are_listed = true;
    functions->symbols =
        elf_symbols_of_type(file, file->holdings & ELF_HOLDS_DYNSYM ? SHT_DYNSYM : SHT_SYMTAB);
    struct elf_symbol symbol;
    for (uint32_t i = 0; i < NO_ID && elf_symbols_get(&functions->symbols, i, &symbol); i++) {
        if (symbol.type != STT_GNU_IFUNC || !symbol.name || !symbol.address)
            continue;
        uint32_t *best = id_map_slot(&functions->by_resolver, symbol.address);
        if (!best)
            return false;
        const char *rival = name_of(functions, *best);
        if (!rival || strspn(symbol.name, "_") < strspn(rival, "_"))
            *best = i;
    }
    return true;
}

static bool name_stub(struct symbol_table *table, const struct elf_relocations *relocations,
                      const struct elf_relocation *relocation, struct indirect_functions *indirect,
                      const struct stub *stub)
{
    struct elf_symbol target;
    char anonymous[32];
    const char *name = NULL;
    if (relocation->symbol && elf_symbols_get(&relocations->symbols, relocation->symbol, &target)) {
        name = target.name;
    } else if (!relocation->symbol && relocation->addend) {
        if (!indirect->are_listed && !list_indirect_functions(indirect))
            return false;
        name = name_of(indirect, id_map_find(&indirect->by_resolver, relocation->addend));
        snprintf(anonymous, sizeof anonymous, "*ABS*+0x%" PRIx64,
                 relocation->addend); /* as objdump */
        name = name ? name : anonymous;
    }
    if (!name || !*name)
        return true;
    struct symbol symbol = {
        .address = stub->address, .size = min_u64(stub->size, UINT32_MAX), .is_function = true};
    symbol.name = arena_join(&table->names, (const char *[]){name, "@plt", NULL});
    return symbol.name && vector_push(&table->symbols, symbol);
}

bool symbol_table_add_plt(struct symbol_table *table, struct elf_file *file)
{
    HOLD_LOCK(&file->libelf_lock);
    AUTO_VECTOR stub_list stubs = {0};
    if (!find_stubs(file, &stubs))
        return false;
    vector_sort(&stubs, compare_slots);
    CLEANUP(indirect_functions_free) struct indirect_functions indirect = {.file = file};
    vector_each(section, &file->sections) {
        if (!stubs.count || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        struct elf_relocations relocations = elf_relocations_open(file, section);
        struct elf_relocation relocation;
        while (elf_relocations_next(&relocations, &relocation)) {
            size_t passed =
                count_up_to(stubs.items, stubs.count, sizeof *stubs.items, relocation.offset);
            while (passed && stubs.items[--passed].slot == relocation.offset)
                if (!name_stub(table, &relocations, &relocation, &indirect, &stubs.items[passed]))
                    return false;
        }
    }
    return true;
}
