#include "symd/unwind/step.h"

#include "symd/unwind/instruction.h"
#include "symd/unwind/stubs.h"

#include <dwarf.h>

enum {
    MOST_OPERANDS = 16
};

/* What an expression can see, and its stack of operands. */
struct evaluation {
    const struct thread_memory *memory;
    const struct registers *registers;
    uint64_t frame;
    uint64_t operands[MOST_OPERANDS];
    unsigned count;
    enum step outcome; /* STEP_TAKEN until something goes wrong */
};

static void give_up(struct evaluation *evaluation, enum step why)
{
    if (evaluation->outcome == STEP_TAKEN)
        evaluation->outcome = why;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->count < MOST_OPERANDS)
        evaluation->operands[evaluation->count++] = value;
    else
        give_up(evaluation, STEP_BAD_RULE);
}

static uint64_t pop(struct evaluation *evaluation)
{
    if (evaluation->count)
        return evaluation->operands[--evaluation->count];
    give_up(evaluation, STEP_BAD_RULE);
    return 0;
}

static ALWAYS_INLINE enum step read_word(const struct thread_memory *memory, uint64_t address,
                                         uint64_t *value)
{
    struct cursor stack = cursor_at(memory->stack, address - memory->stack_top, HOST_IS_BIG_ENDIAN);
    *value = cursor_u64(&stack);
    if (!stack.overrun || (memory->read && memory->read(memory, address, value)))
        return STEP_TAKEN;
    return address < memory->stack_top ? STEP_BAD_RULE : STEP_PAST_COPY;
}

static uint64_t load(struct evaluation *evaluation, uint64_t address)
{
    uint64_t value;
    give_up(evaluation, read_word(evaluation->memory, address, &value));
    return value;
}

static uint64_t value_of(struct evaluation *evaluation, uint64_t number)
{
    if (number < MOST_REGISTERS && evaluation->registers->known >> number & 1)
        return evaluation->registers->values[number];
    give_up(evaluation, STEP_BAD_RULE);
    return 0;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t operation)
{
    uint64_t right = pop(evaluation), left = pop(evaluation);
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        give_up(evaluation, STEP_BAD_RULE);
        return 0;
    }
}

/* These are the operations of compilers, of linkers' stubs and of hand-written cryptography. */
static uint64_t result_of(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_call_frame_cfa:
        return evaluation->frame;
    case DW_OP_plus_uconst:
        return pop(evaluation) + operation->number;
    case DW_OP_bregx:
        return value_of(evaluation, operation->number) + operation->number2;
    case DW_OP_breg0 ... DW_OP_breg31:
        return value_of(evaluation, operation->atom - (unsigned)DW_OP_breg0) + operation->number;
    case DW_OP_regx:
        return value_of(evaluation, operation->number);
    case DW_OP_lit0 ... DW_OP_lit31:
        return operation->atom - (unsigned)DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return operation->number;
    case DW_OP_deref:
        return load(evaluation, pop(evaluation));
    default:
        return combine(evaluation, operation->atom);
    }
}

/* `*is_value` tells whether the result is the value itself, or where it is stored. */
static uint64_t evaluate(struct evaluation *evaluation, const struct unwind_table *table,
                         struct expression expression, bool *is_value)
{
    const Dwarf_Op *operations = unwind_table_operations(table, expression);
    evaluation->count = 0;
    evaluation->outcome = STEP_TAKEN;
    *is_value = false;
    for (uint32_t i = 0; i < expression.count; i++) {
        uint8_t atom = operations[i].atom;
        *is_value = atom == DW_OP_stack_value || atom == DW_OP_regx;
        if (atom == DW_OP_drop)
            pop(evaluation);
        else if (atom != DW_OP_stack_value)
            push(evaluation, result_of(evaluation, &operations[i]));
    }
    return pop(evaluation);
}

static void set_register(struct registers *registers, unsigned number, uint64_t value,
                         bool is_known)
{
    registers->values[number] = value;
    registers->known = (registers->known & ~(1U << number)) | (uint32_t)is_known << number;
}

/* AArch64 signs a return address in the bits that no address uses. Stacks lie near the top. */
static uint64_t without_signature(const struct architecture *architecture,
                                  const struct thread_memory *memory, uint64_t address)
{
    const uint64_t smallest_space = 1ULL << 38;
    if (architecture->machine != EM_AARCH64)
        return address;
    return address & UINT64_MAX >> __builtin_clzll(memory->stack_top | smallest_space);
}

static enum step enter_caller(const struct architecture *architecture,
                              const struct thread_memory *memory, struct registers *registers)
{
    uint64_t *address = &registers->values[architecture->return_address];
    registers->address = *address = without_signature(architecture, memory, *address);
    return registers->address ? STEP_TAKEN : STEP_OUTERMOST;
}

/* A stub makes no call, and changes no register that its caller keeps. */
static enum step step_from_stub(struct unwind_table *table, uint64_t address,
                                const struct thread_memory *memory, struct registers *registers)
{
    const struct architecture *architecture = table->architecture;
    uint64_t depth;
    if (registers->is_return_address || !stub_stack_depth(table, address, &depth))
        return STEP_NO_RULE;
    struct evaluation evaluation = {.memory = memory, .registers = registers};
    uint64_t top = value_of(&evaluation, architecture->stack_pointer) + depth;
    bool is_on_stack = architecture->machine == EM_X86_64;
    uint64_t caller =
        is_on_stack ? load(&evaluation, top) : value_of(&evaluation, architecture->return_address);
    if (evaluation.outcome != STEP_TAKEN)
        return evaluation.outcome;
    set_register(registers, architecture->return_address, caller, true);
    set_register(registers, architecture->stack_pointer, top + (is_on_stack ? 8 : 0), true);
    registers->is_return_address = true;
    return enter_caller(architecture, memory, registers);
}

/* What a rule's expressions give. They see the registers as they were before the step. */
struct places {
    uint64_t frame;
    struct place {
        uint64_t address; /* or the value itself */
        bool is_value;
        enum step outcome;
    } saved[MOST_REGISTERS]; /* unset for those that have a depth */
};

static enum step find_places(const struct unwind_table *table, const struct rule *rule,
                             const struct thread_memory *memory, const struct registers *registers,
                             struct places *places)
{
    const Dwarf_Op *first = unwind_table_operations(table, rule->frame);
    if (rule->is_simple && first->number < MOST_REGISTERS &&
        registers->known >> first->number & 1) {
        places->frame = registers->values[first->number] + first->number2;
        return STEP_TAKEN;
    }
    struct evaluation evaluation = {.memory = memory, .registers = registers};
    places->frame = evaluation.frame = evaluate(&evaluation, table, rule->frame, &(bool){false});
    if (evaluation.outcome != STEP_TAKEN)
        return evaluation.outcome;
    for (uint32_t i = 0; i < rule->saved_count; i++) {
        const struct saved_register *saved = &table->saved.items[rule->first_saved + i];
        struct place *place = &places->saved[i];
        if (saved->depth)
            continue;
        place->address = evaluate(&evaluation, table, saved->place, &place->is_value);
        place->outcome = evaluation.outcome;
    }
    return STEP_TAKEN;
}

enum step step_by_rule(const struct unwind_table *table, const struct rule *rule,
                       const struct thread_memory *memory, struct registers *registers)
{
    const struct architecture *architecture = table->architecture;
    struct places places;
    enum step outcome = find_places(table, rule, memory, registers, &places);
    if (outcome != STEP_TAKEN)
        return outcome;

    bool was_interrupted = !registers->is_return_address, has_return_address = was_interrupted;
    uint64_t top = registers->values[architecture->stack_pointer];
    for (uint32_t i = 0; i < rule->saved_count; i++) {
        const struct saved_register *saved = &table->saved.items[rule->first_saved + i];
        if (!saved->depth && !saved->place.count)
            return STEP_OUTERMOST;
        struct place place = saved->depth
                                 ? (struct place){places.frame - saved->depth, false, STEP_TAKEN}
                                 : places.saved[i];
        /* Compilers do not note that an epilogue has popped a register; its place shows it. */
        bool is_return_address = saved->number == architecture->return_address;
        if (was_interrupted && !place.is_value && place.address < top && !is_return_address)
            continue;
        uint64_t value = place.address;
        if (!place.is_value && place.outcome == STEP_TAKEN)
            place.outcome = read_word(memory, place.address, &value);
        if (is_return_address && place.outcome != STEP_TAKEN)
            return place.outcome;
        has_return_address |= is_return_address;
        set_register(registers, saved->number, value, place.outcome == STEP_TAKEN);
    }
    /* Only an interrupted function can have used no stack, or still have its link register. */
    if (!has_return_address || (!rule->is_signal_frame && places.frame < top + !was_interrupted))
        return STEP_BAD_RULE;
    set_register(registers, architecture->stack_pointer, places.frame, true);
    registers->is_return_address = !rule->is_signal_frame;
    return enter_caller(architecture, memory, registers);
}

/*
 * On x86-64, glibc's clone() ends its table at the system call, since the new thread returns from
 * that on another stack. For the old thread, the last rule still holds.
 */
static bool has_just_cloned(struct unwind_table *table, uint64_t address, struct rule *last)
{
    return unwind_table_rule(table, address - SYSTEM_CALL_SIZE - 1, last) &&
           follows_system_call(table, address);
}

enum step step_by_table(struct unwind_table *table, uint64_t address,
                        const struct thread_memory *memory, struct registers *registers)
{
    const unsigned result = 0; /* %rax, which is 0 only in the new thread */
    struct rule rule;
    if (unwind_table_rule(table, address, &rule))
        return step_by_rule(table, &rule, memory, registers);
    if (registers->is_return_address || !(registers->known >> result & 1) ||
        !has_just_cloned(table, address, &rule))
        return step_from_stub(table, address, memory, registers);
    return registers->values[result] ? step_by_rule(table, &rule, memory, registers)
                                     : STEP_OUTERMOST;
}

enum step step_by_frame_pointer(const struct architecture *architecture,
                                const struct thread_memory *memory, struct registers *registers)
{
    struct evaluation evaluation = {.memory = memory, .registers = registers};
    uint64_t record = value_of(&evaluation, architecture->frame_pointer);
    uint64_t link = load(&evaluation, record), address = load(&evaluation, record + 8);
    if (evaluation.outcome != STEP_TAKEN || record < registers->values[architecture->stack_pointer])
        return STEP_NO_RULE;
    registers->known = 0;
    set_register(registers, architecture->frame_pointer, link, true);
    set_register(registers, architecture->return_address, address, true);
    /* On AArch64 the record may lie anywhere in its frame, so this is only a lower bound. */
    set_register(registers, architecture->stack_pointer, record + 16,
                 architecture->machine == EM_X86_64);
    registers->is_return_address = true;
    return enter_caller(architecture, memory, registers);
}
