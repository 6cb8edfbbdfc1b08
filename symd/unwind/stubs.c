#include "symd/unwind/stubs.h"

enum {
    MOST_INSTRUCTIONS = 8,
    PUSHED_FOR_LOADER = 16, /* bytes, on both architectures */
};

struct instruction {
    enum {
        FOREIGN, /* no stub has it */
        HARMLESS,
        PUSH,
        LEAVE /* an indirect jump */
    } kind;
    uint64_t next;
};

static struct instruction decode_x86(struct unwind_table *table, uint64_t address)
{
    static const struct {
        const char *opcode;
        uint8_t size;
        uint8_t kind;
    } known[] = {
        {"\xff\x25", 6, LEAVE},            /* jmp *slot(%rip) */
        {"\xf2\xff\x25", 7, LEAVE},        /* the same with bnd */
        {"\xf3\x0f\x1e\xfa", 4, HARMLESS}, /* endbr64 */
        {"\x41\xbb", 6, HARMLESS},         /* mov $number, %r11d */
        {"\x41\x53", 2, PUSH},             /* push %r11 */
        {"\x68", 5, PUSH},                 /* push $number */
        {"\xff\x35", 6, PUSH},             /* push slot(%rip) */
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        struct cursor bytes = unwind_table_consult(table, address, known[i].size);
        if (bytes_start_with(cursor_bytes(&bytes, known[i].size), known[i].opcode))
            return (struct instruction){known[i].kind, address + known[i].size};
    }
    struct cursor prefix = unwind_table_consult(table, address, 1);
    address += cursor_u8(&prefix) == 0xf2;
    struct cursor jump = unwind_table_consult(table, address, 5);
    if (cursor_u8(&jump) != 0xe9)
        return (struct instruction){FOREIGN, 0};
    return (struct instruction){HARMLESS, address + 5 + (uint64_t)(int32_t)cursor_u32(&jump)};
}

static struct instruction decode_aarch64(struct unwind_table *table, uint64_t address)
{
    static const struct {
        uint32_t mask;
        uint32_t bits;
        uint8_t kind;
    } known[] = {
        {0xffffffdf, 0xd61f0200, LEAVE},    /* br x16 or x17 */
        {0x9f00001f, 0x90000010, HARMLESS}, /* adrp x16, page */
        {0xffc003ff, 0xf9400211, HARMLESS}, /* ldr x17, [x16, offset] */
        {0xffc003ff, 0x91000210, HARMLESS}, /* add x16, x16, offset */
        {0xff00001f, 0x58000010, HARMLESS}, /* ldr x16, literal; in a long branch */
        {0xffffffff, 0xd503245f, HARMLESS}, /* bti c */
        {0xffffffff, 0xd503219f, HARMLESS}, /* autia1716 */
        {0xffffffff, 0xa9bf7bf0, PUSH},     /* stp x16, x30, [sp, -16]! */
    };
    struct cursor bytes = unwind_table_consult(table, address, 4);
    uint32_t word = cursor_u32(&bytes);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if ((word & known[i].mask) == known[i].bits)
            return (struct instruction){known[i].kind, address + 4};
    return (struct instruction){FOREIGN, 0};
}

/*
 * Linkers arrange their stubs as they like, but all end in one of two jumps: to the function, with
 * nothing pushed, or to the loader, which follows a push. So this counts back from that jump.
 */
static bool read_depth(struct unwind_table *table, uint64_t address, uint64_t *depth)
{
    bool is_x86 = table->file->machine == EM_X86_64;
    struct instruction (*decode)(struct unwind_table *, uint64_t) =
        is_x86 ? decode_x86 : decode_aarch64;
    const uint64_t push_size = is_x86 ? 8 : 16, from_last_push = is_x86 ? 6 : 16;
    uint64_t yet_to_push = 0;
    for (unsigned i = 0; i < MOST_INSTRUCTIONS; i++) {
        struct instruction instruction = decode(table, address);
        if (instruction.kind == FOREIGN)
            return false;
        if (instruction.kind == LEAVE) {
            struct instruction before = decode(table, address - from_last_push);
            bool is_for_loader = before.kind == PUSH && (!is_x86 || before.next == address);
            uint64_t at_jump = is_for_loader ? PUSHED_FOR_LOADER : 0;
            *depth = at_jump - yet_to_push;
            return yet_to_push <= at_jump;
        }
        yet_to_push += instruction.kind == PUSH ? push_size : 0;
        address = instruction.next;
    }
    return false;
}

bool stub_stack_depth(struct unwind_table *table, uint64_t address, uint64_t *depth)
{
    const uint32_t no_stub = NO_ID - 1;
    uint32_t *known = id_map_slot(&table->stub_depths, add_saturating(address, 1));
    table->failed |= !known;
    if (known && *known == NO_ID)
        *known = !unwind_table_function(table, address) && read_depth(table, address, depth)
                     ? (uint32_t)*depth
                     : no_stub;
    *depth = known ? *known : no_stub;
    return *depth != no_stub;
}
