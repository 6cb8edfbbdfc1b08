#include "symd/formats/perf/registers.h"

enum {
    NO_NUMBER = 0xff,
    COUNTER = 0xfe, /* the program counter, on a machine where DWARF does not number it */
};

/* A recording that was killed does not name its machine, but perf's choice of registers does. */
static const struct architecture *architecture_for(const struct header *header, uint64_t abi,
                                                   uint64_t mask)
{
    const char *name = header->machine.architecture;
    const uint64_t all_of_x86_64 = 0xff0fff, all_of_aarch64 = (1ULL << 33) - 1;
    const uint64_t vector_length = 1ULL << 46, segments = 0xfc00;
    if (abi != PERF_SAMPLE_REGS_ABI_64 || header->big_endian != HOST_IS_BIG_ENDIAN)
        return NULL;
    if (*name ? strcmp(name, "x86_64") == 0 : (mask | segments) == (all_of_x86_64 | segments))
        return architecture_of(EM_X86_64);
    if (*name ? strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0
              : (mask & ~vector_length) == all_of_aarch64)
        return architecture_of(EM_AARCH64);
    return NULL;
}

/* From a register's place in the kernel's asm/perf_regs.h to its DWARF number. */
static unsigned number_of(const struct architecture *architecture, unsigned place)
{
    /* clang-format off */
    static const uint8_t x86_64[] = {
        0, 3, 2, 1, 4, 5, 6, 7, 16,  /* ax, bx, cx, dx, si, di, bp, sp, ip */
        [9 ... 15] = NO_NUMBER,      /* flags and segments */
        8, 9, 10, 11, 12, 13, 14, 15};
    /* clang-format on */
    if (architecture->machine == EM_X86_64)
        return place < COUNT_OF(x86_64) ? x86_64[place] : NO_NUMBER;
    return place < MOST_REGISTERS ? place : place == MOST_REGISTERS ? COUNTER : NO_NUMBER;
}

static struct registers read_registers(const struct architecture *architecture, uint64_t mask,
                                       struct cursor values)
{
    struct registers registers = {0};
    for (; mask; mask &= mask - 1) {
        unsigned number = number_of(architecture, (unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_u64(&values);
        if (number == COUNTER) {
            registers.address = value;
        } else if (number != NO_NUMBER) {
            registers.values[number] = value;
            registers.known |= 1U << number;
        }
    }
    if (architecture->machine == EM_X86_64)
        registers.address = registers.values[architecture->return_address];
    return registers;
}

struct stack_dump stack_dump_of(const struct header *header, const struct process *process,
                                const struct sample *sample)
{
    const struct event *event = &header->events.events.items[sample->event];
    uint64_t mask = event->user_registers;
    struct stack_dump dump = {.architecture = architecture_for(header, sample->abi, mask),
                              .space = process->space,
                              .stack = sample->stack,
                              .size = (uint32_t)sample->stack_size,
                              .room = event->dump_size,
                              .position = sample->stack_position};
    if (!dump.architecture)
        return dump;
    dump.registers = read_registers(dump.architecture, mask,
                                    cursor_at(sample->registers, 0, header->big_endian));
    dump.registers.has_run = sample->is_exact && dump.registers.address == sample->address;
    /* Until execve() returns, the saved registers are still those of the old program. */
    if (process->before_exec && !space_find(process->space, dump.registers.address))
        dump.space = process->before_exec;
    return dump;
}
