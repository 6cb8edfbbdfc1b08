/* The line program's state machine (DWARF 5, 6.2.2 and 6.2.5), inlined into each of its users. */
#ifndef DWARF_LINE_MACHINE_H
#define DWARF_LINE_MACHINE_H

#include "symd/dwarf/decoding.h"

#include <dwarf.h>

struct machine {
    uint64_t address;
    uint64_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

#define MACHINE_AT_START ((struct machine){.file = 1, .line = 1})

/* A user's functions. It has a constant set of them, so that they are inlined too. */
struct line_listener {
    void (*row)(void *context, const struct machine *machine);
    void (*jump)(void *context, uint64_t address);
    void (*end)(void *context, uint64_t address); /* of a sequence */
    /* After each row. It may move both on, to the end of a later row. NULL if it never would. */
    void (*skip)(void *context, struct cursor *program, struct machine *machine);
};

static const char damaged_line_program[] = "its line program is damaged";

static ALWAYS_INLINE void run_extended(struct decoding *decoding, struct machine *machine,
                                       struct cursor operands, struct line_listener listener,
                                       void *context)
{
    switch (cursor_u8(&operands)) {
    case DW_LNE_end_sequence:
        listener.end(context, machine->address);
        *machine = MACHINE_AT_START;
        break;
    case DW_LNE_set_address:
        machine->address = cursor_uint(&operands, (unsigned)min_u64(cursor_left(&operands), 8));
        listener.jump(context, machine->address);
        break;
    case DW_LNE_set_discriminator:
        machine->discriminator = (uint32_t)cursor_uleb(&operands);
        break;
    case DW_LNE_define_file: {
        struct source_file file = {.name = cursor_string(&operands)};
        file.directory = cursor_uleb(&operands);
        decoding_check_memory(decoding, vector_push(&decoding->line_header.files, file));
        break;
    }
    default:
        break;
    }
    decoding_check(decoding, operands.overrun ? damaged_line_program : NULL);
}

static ALWAYS_INLINE void make_row(struct cursor *program, struct machine *machine,
                                   struct line_listener listener, void *context)
{
    listener.row(context, machine);
    if (listener.skip)
        listener.skip(context, program, machine);
    machine->discriminator = 0;
}

/* The cursor is at the start of a sequence. */
static ALWAYS_INLINE void run_line_program(struct decoding *decoding, struct cursor cursor,
                                           struct line_listener listener, void *context)
{
    const struct line_header header = decoding->line_header;
    if (!cursor_left(&cursor))
        return;
    struct machine machine = MACHINE_AT_START;
    /* Multiplying by this divides any byte exactly, and much sooner. */
    const int reciprocal = (1 << 16) / header.line_range + 1;
    while (cursor_left(&cursor) && !decoding->problem) {
        uint8_t opcode = cursor_u8(&cursor);
        if (opcode >= header.first_special_opcode) {
            uint8_t special = (uint8_t)(opcode - header.first_special_opcode);
            int advance = special * reciprocal >> 16;
            machine.address += (uint64_t)advance * header.instruction_size;
            machine.line += (uint32_t)(header.line_base + special - advance * header.line_range);
            make_row(&cursor, &machine, listener, context);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended(decoding, &machine, cursor_split(&cursor, cursor_uleb(&cursor)), listener,
                         context);
            break;
        case DW_LNS_copy:
            make_row(&cursor, &machine, listener, context);
            break;
        case DW_LNS_advance_pc:
            machine.address += cursor_uleb(&cursor) * header.instruction_size;
            break;
        case DW_LNS_advance_line:
            machine.line += (uint32_t)cursor_sleb(&cursor);
            break;
        case DW_LNS_set_file:
            machine.file = cursor_uleb(&cursor);
            break;
        case DW_LNS_set_column:
            machine.column = (uint32_t)cursor_uleb(&cursor);
            break;
        case DW_LNS_const_add_pc:
            machine.address += (uint64_t)((255 - header.first_special_opcode) / header.line_range) *
                               header.instruction_size;
            break;
        case DW_LNS_fixed_advance_pc:
            machine.address += cursor_u16(&cursor);
            break;
        default: /* flags for debuggers, and opcodes newer than we are */
            for (unsigned i = 0; i < header.operand_counts.data[opcode - 1]; i++)
                cursor_uleb(&cursor);
        }
    }
    decoding_check(decoding, cursor.overrun ? damaged_line_program : NULL);
}

#endif
