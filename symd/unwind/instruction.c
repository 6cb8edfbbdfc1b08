#include "symd/unwind/instruction.h"

#include "symd/base/intervals.h"
#include "symd/unwind/call.h"

enum {
    MOST_PREFIXES = 4,
    MOST_CALL_SITES = 4096,
    OPCODE_CALL = 0xe8,
    OPCODE_GROUP = 0xff, /* the middle of the next byte tells a call from a jump or a push */
    GROUP_CALL = 2,
    GROUP_JUMP = 4,
    GROUP_PUSH = 6,
    OPERAND_NEAR_POINTER = 0x15, /* call *slot(%rip) */
};

static bool is_x86(const struct unwind_table *table)
{
    return table->architecture->machine == EM_X86_64;
}

static uint8_t byte_at(struct unwind_table *table, uint64_t address)
{
    struct cursor code = unwind_table_consult(table, address, 1);
    return cursor_u8(&code);
}

static bool is_prefix(uint8_t byte)
{
    return byte >> 4 == 4 || byte == 0x3e || byte == 0x66 || byte == 0x67 || byte == 0xf2 ||
           byte == 0xf3;
}

/* The size of the operand whose first byte (ModR/M) is at `address`. */
static unsigned operand_size(struct unwind_table *table, uint64_t address)
{
    uint8_t first = byte_at(table, address);
    unsigned mode = first >> 6, has_index = mode != 3 && (first & 7) == 4;
    unsigned base = (has_index ? byte_at(table, address + 1) : first) & 7;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

/* `address` is that of the opcode, after any prefixes. */
static struct instruction decode(struct unwind_table *table, uint64_t address)
{
    uint8_t opcode = byte_at(table, address), operand = byte_at(table, address + 1);
    unsigned middle = operand >> 3 & 7;
    switch (opcode) {
    case OPCODE_CALL:
        return (struct instruction){EFFECT_CALL, 0};
    case 0xc2 ... 0xc3:
        return (struct instruction){EFFECT_RETURN, 0};
    case 0xe9:
    case 0xeb:
        return (struct instruction){EFFECT_JUMP, 0};
    case 0x50 ... 0x5f: /* push and pop */
    case 0x9c ... 0x9d: /* the same, of the flags */
    case 0xc9:          /* leave */
        return (struct instruction){EFFECT_STACK, 1};
    case 0x68: /* push a constant */
    case 0x6a:
        return (struct instruction){EFFECT_STACK, opcode == 0x68 ? 5 : 2};
    case 0x81: /* arithmetic with a constant */
    case 0x83:
        return (struct instruction){(operand & 0xc7) == 0xc4 ? EFFECT_STACK : EFFECT_NONE,
                                    opcode == 0x81 ? 6 : 3};
    case 0x8d: /* lea */
        return (struct instruction){middle == 4 ? EFFECT_STACK : EFFECT_NONE,
                                    1 + operand_size(table, address + 1)};
    case OPCODE_GROUP:
        return (struct instruction){middle == GROUP_CALL   ? EFFECT_CALL
                                    : middle == GROUP_JUMP ? EFFECT_JUMP
                                    : middle == GROUP_PUSH ? EFFECT_STACK
                                                           : EFFECT_NONE,
                                    1 + operand_size(table, address + 1)};
    default:
        return (struct instruction){EFFECT_NONE, 0};
    }
}

struct instruction instruction_at(struct unwind_table *table, uint64_t address)
{
    if (!is_x86(table))
        return (struct instruction){EFFECT_NONE, 0};
    unsigned prefixes = 0;
    while (prefixes < MOST_PREFIXES && is_prefix(byte_at(table, address + prefixes)))
        prefixes++;
    struct instruction instruction = decode(table, address + prefixes);
    instruction.size += prefixes;
    return instruction;
}

bool follows_system_call(struct unwind_table *table, uint64_t address)
{
    if (table->file->machine != EM_X86_64)
        return false;
    struct cursor code = unwind_table_consult(table, address - SYSTEM_CALL_SIZE, SYSTEM_CALL_SIZE);
    return bytes_start_with(cursor_bytes(&code, SYSTEM_CALL_SIZE), "\x0f\x05");
}

bool follows_instruction_of_call(struct unwind_table *table, uint64_t address)
{
    for (unsigned size = 2; size <= 7; size++) {
        struct instruction before = decode(table, address - size);
        if (before.effect == EFFECT_CALL && (before.size ?: 5) == size)
            return true;
    }
    return false;
}

/* Every byte is tried as the start of a call, so it may see one too many but misses none. */
bool may_make_call(struct unwind_table *table, const struct address_range *function)
{
    if (!is_x86(table))
        return true;
    struct cursor code =
        unwind_table_consult(table, function->start, function->end - function->start);
    while (cursor_left(&code)) {
        uint8_t opcode = cursor_u8(&code);
        struct cursor rest = code;
        if (opcode == OPCODE_GROUP && (cursor_u8(&rest) >> 3 & 7) == GROUP_CALL)
            return true;
        if (opcode != OPCODE_CALL)
            continue;
        int64_t distance = (int32_t)cursor_u32(&rest);
        uint64_t offset, target = function->end - cursor_left(&rest) + (uint64_t)distance;
        if (!rest.overrun && unwind_table_offset(table, target, &offset))
            return true;
    }
    return code.overrun;
}

static void list_calls_in(struct unwind_table *table, uint64_t start, struct bytes bytes)
{
    struct cursor code = cursor_at(bytes, 0, false);
    while (cursor_left(&code)) {
        uint8_t opcode = cursor_u8(&code);
        struct cursor rest = code;
        if (opcode != OPCODE_CALL &&
            (opcode != OPCODE_GROUP || cursor_u8(&rest) != OPERAND_NEAR_POINTER))
            continue;
        uint64_t site = start + bytes.size - cursor_left(&rest) + sizeof(uint32_t);
        const struct address_range *callee = fixed_callee(table, site);
        if (callee && unwind_table_function(table, site - 1))
            table->failed |= !vector_push(&table->calls, {callee->start, site});
    }
}

static void list_calls(struct unwind_table *table)
{
    /* A pack needs only the calls that are asked for, and not all that the search has seen. */
    size_t consulted = table->consulted.count;
    vector_each(section, &table->file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            list_calls_in(table, section->header.sh_addr,
                          elf_file_stored_bytes(table->file, section));
    table->consulted.count = consulted;
    table->failed |= !keyed_sort(&table->calls);
    table->has_listed_calls = true;
}

struct call_sites calls_of(struct unwind_table *table, const struct address_range *function)
{
    if (!function || !is_x86(table))
        return (struct call_sites){0};
    if (!table->has_listed_calls)
        list_calls(table);
    const struct keyed *calls = table->calls.items;
    size_t first = count_up_to(calls, table->calls.count, sizeof *calls, function->start - 1);
    size_t end = count_up_to(calls, table->calls.count, sizeof *calls, function->start);
    if (first >= end || end - first > MOST_CALL_SITES)
        return (struct call_sites){0};
    for (size_t i = first; i < end; i++)
        fixed_callee(table, calls[i].value);
    return (struct call_sites){calls + first, end - first};
}
