#include "symd/unwind/call.h"

#include "symd/base/bytewise.h"
#include "symd/unwind/frame_pointer.h"

static uint64_t target_in_got(struct unwind_table *table, uint64_t slot)
{
    uint64_t target = got_target(&table->got, table->file, slot);
    table->failed |= table->got.failed;
    if (target != GOT_AS_STORED)
        return target;
    struct cursor stored = unwind_table_consult(table, slot, sizeof(uint64_t));
    return cursor_u64(&stored);
}

static uint64_t x86_call_target(struct unwind_table *table, uint64_t return_address)
{
    struct cursor code = unwind_table_consult(table, return_address - 6, 6);
    uint8_t first = cursor_u8(&code), second = cursor_u8(&code);
    uint64_t operand = return_address + sign_extended(cursor_u32(&code), 32);
    if (first == 0xff && second == 0x15) /* call *slot(%rip) */
        return target_in_got(table, operand);
    return second == 0xe8 ? operand : 0;
}

static uint64_t aarch64_call_target(struct unwind_table *table, uint64_t return_address)
{
    struct cursor code = unwind_table_consult(table, return_address - 4, 4);
    uint32_t instruction = cursor_u32(&code);
    bool is_bl = instruction >> 26 == 0x25;
    return is_bl ? return_address - 4 + sign_extended(instruction, 26) * 4 : 0;
}

static bool is_outside(const struct address_range *function, uint64_t address)
{
    return address < function->start || address >= function->end;
}

static const struct address_range *function_at(const struct unwind_table *table, uint64_t start)
{
    const struct address_range *function = unwind_table_function(table, start);
    return function && function->start == start ? function : NULL;
}

#define ANYWHERE UINT64_MAX

/* Far from a function's ends no short jump can leave it, and few bytes look like any other. */
static void x86_skip_to_long_jump(const struct address_range *function, struct cursor *code,
                                  uint64_t end)
{
    const uint64_t reach = 128 + 2 + LANE_COUNT;
    for (size_t first = LANE_COUNT; first == LANE_COUNT; cursor_skip(code, first)) {
        uint64_t address = end - cursor_left(code);
        if (cursor_left(code) <= LANE_COUNT || is_outside(function, address - reach) ||
            is_outside(function, address + reach))
            return;
        byte_lanes opcodes = lanes_load(code->at), next = lanes_load(code->at + 1);
        first = lanes_first(lanes_equal(opcodes, 0xe9) |
                            (lanes_equal(opcodes, 0x0f) & lanes_equal(next & 0xf0, 0x80)) |
                            (lanes_equal(opcodes, 0xff) & lanes_equal(next & 0x38, 0x20)));
    }
}

/*
 * The target of the next jump out of a function, or 0, in code that ends at `end`. Every byte is
 * tried as the start of a jump, so it may see one too many but misses none.
 */
static uint64_t x86_next_exit(const struct unwind_table *table,
                              const struct address_range *function, struct cursor *code,
                              uint64_t end)
{
    while (cursor_left(code)) {
        x86_skip_to_long_jump(function, code, end);
        uint8_t opcode = cursor_u8(code);
        struct cursor rest = *code;
        if (opcode == 0xff && (cursor_u8(&rest) & 0x38) == 0x20) /* jmp *operand */
            return ANYWHERE;
        bool is_short = opcode == 0xeb || opcode >> 4 == 7;
        bool is_near = opcode == 0xe9 || (opcode == 0x0f && cursor_u8(&rest) >> 4 == 8);
        if (!is_short && !is_near)
            continue;
        unsigned size = is_short ? 1 : 4;
        uint64_t distance = sign_extended(cursor_uint(&rest, size), 8 * size);
        uint64_t target = end - cursor_left(&rest) + distance;
        /* Many bytes look like a short jump, but a real one leaves only for a function's start. */
        if (!rest.overrun && is_outside(function, target) &&
            (is_near || function_at(table, target)))
            return target ? target : ANYWHERE;
    }
    return 0;
}

/* A tail call is a jump out of a function at a place where it has no frame. */
static bool x86_may_leave(struct unwind_table *table, const struct address_range *function)
{
    struct rule rule;
    for (uint64_t at = function->start; at < function->end; at = rule.end) {
        if (!unwind_table_rule(table, at, &rule))
            return true;
        if (rule_has_frame_record(table, &rule))
            continue;
        struct cursor code = unwind_table_consult(table, at, rule.end - at);
        if (code.overrun || x86_next_exit(table, function, &code, rule.end))
            return true;
    }
    return false;
}

/* GCC moves unlikely code into a part of its own, which starts with the frame already made. */
static bool x86_cold_part_may_leave(struct unwind_table *table,
                                    const struct address_range *function)
{
    struct cursor code =
        unwind_table_consult(table, function->start, function->end - function->start);
    for (uint64_t target; (target = x86_next_exit(table, function, &code, function->end));) {
        const struct address_range *part = unwind_table_function(table, target);
        struct rule rule;
        if (part && unwind_table_rule(table, part->start, &rule) &&
            rule_has_frame_record(table, &rule) && x86_may_leave(table, part))
            return true;
    }
    return code.overrun;
}

/* Some compilers do not describe AArch64 epilogues, so all the code is searched. */
static bool aarch64_may_leave(struct unwind_table *table, const struct address_range *function)
{
    struct cursor code =
        unwind_table_consult(table, function->start, function->end - function->start);
    while (cursor_left(&code)) {
        uint64_t address = function->end - cursor_left(&code);
        uint32_t instruction = cursor_u32(&code);
        bool is_b = instruction >> 26 == 0x05;
        bool is_br = (instruction & 0xfeff0000) == 0xd61f0000; /* with its authenticating forms */
        if (is_br || (is_b && is_outside(function, address + sign_extended(instruction, 26) * 4)))
            return true;
    }
    return code.overrun;
}

static bool may_make_tail_call(struct unwind_table *table, const struct address_range *function)
{
    if (table->architecture->machine == EM_AARCH64)
        return aarch64_may_leave(table, function);
    return x86_may_leave(table, function) || x86_cold_part_may_leave(table, function);
}

const struct address_range *fixed_callee(struct unwind_table *table, uint64_t return_address)
{
    return function_at(table, table->architecture->machine == EM_AARCH64
                                  ? aarch64_call_target(table, return_address)
                                  : x86_call_target(table, return_address));
}

const struct address_range *proven_callee(struct unwind_table *table, uint64_t return_address)
{
    const struct address_range *function = fixed_callee(table, return_address);
    bool is_proven = function &&
                     frame_pointer_of_function(table, function->start) == FRAME_POINTER_KEPT &&
                     !may_make_tail_call(table, function);
    return is_proven ? function : NULL;
}
