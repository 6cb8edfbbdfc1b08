#include "symd/unwind/frame_pointer.h"

#include "symd/unwind/stubs.h"

#include <dwarf.h>

/* Whether the frame's address is this register plus an offset. */
static bool is_frame_at(const struct unwind_table *table, const struct rule *rule, unsigned number,
                        uint64_t *offset)
{
    const Dwarf_Op *first = unwind_table_operations(table, rule->frame);
    *offset = first->number2;
    return rule->frame.count == 1 && first->atom == DW_OP_bregx && first->number == number;
}

static const struct saved_register *place_of(const struct unwind_table *table,
                                             const struct rule *rule, unsigned number)
{
    for (uint32_t i = rule->first_saved; i < rule->first_saved + rule->saved_count; i++)
        if (table->saved.items[i].number == number)
            return &table->saved.items[i];
    return NULL;
}

/* How far below the frame's address a register is saved; 0 if it is not saved so. */
static uint64_t depth_of(const struct unwind_table *table, const struct rule *rule, unsigned number)
{
    const struct saved_register *saved = place_of(table, rule, number);
    return saved ? saved->depth : 0;
}

bool rule_has_frame_record(const struct unwind_table *table, const struct rule *rule)
{
    const struct architecture *architecture = table->architecture;
    uint64_t offset, depth = depth_of(table, rule, architecture->frame_pointer);
    /* GCC describes an AArch64 frame by the stack pointer even so; only the saved pair shows it. */
    if (architecture->machine == EM_AARCH64)
        return depth && depth == depth_of(table, rule, architecture->return_address) + 8;
    /* A function that realigns its stack finds its frame's address through the frame pointer. */
    return is_frame_at(table, rule, architecture->frame_pointer, &offset)
               ? offset == depth
               : unwind_table_operations(table, rule->frame)->atom ==
                     DW_OP_breg0 + architecture->frame_pointer;
}

enum frame_pointer frame_pointer_of_function(struct unwind_table *table, uint64_t address)
{
    const struct address_range *function = unwind_table_function(table, address);
    if (!function)
        return FRAME_POINTER_UNKNOWN;
    uint64_t size_at_entry = table->architecture->machine == EM_X86_64 ? 8 : 0;
    enum frame_pointer verdict = FRAME_POINTER_UNTOUCHED;
    struct rule rule;
    for (uint64_t at = function->start, size; at < function->end; at = rule.end) {
        if (!unwind_table_rule(table, at, &rule))
            return FRAME_POINTER_UNKNOWN;
        if (rule_has_frame_record(table, &rule))
            return FRAME_POINTER_KEPT;
        if (is_frame_at(table, &rule, table->architecture->stack_pointer, &size) &&
            size > size_at_entry)
            verdict = FRAME_POINTER_OMITTED;
    }
    return verdict;
}

bool frame_pointer_is_callers(struct unwind_table *table, uint64_t address)
{
    const struct architecture *architecture = table->architecture;
    struct rule rule;
    uint64_t size;
    if (!unwind_table_rule(table, address, &rule))
        return stub_stack_depth(table, address, &size);
    if (!is_frame_at(table, &rule, architecture->stack_pointer, &size))
        return false;
    /* If it was saved, it may hold anything, except in a prologue or an epilogue. */
    return !place_of(table, &rule, architecture->frame_pointer) ||
           (architecture->machine == EM_X86_64 &&
            frame_pointer_of_function(table, address) == FRAME_POINTER_KEPT);
}
