#include "symd/dwarf/line_skipper.h"

/*
 * What the next byte is. A byte's word in `next_states` has six bits for each, and a state is where
 * those start. So a step waits only for a shift, and not for a load.
 */
enum state {
    AFTER_ROW = 0, /* an opcode too */
    OPCODE = 6,
    COLUMN = 12,
    FILE_NUMBER = 18,
    LINE_STEP = 24,
    LINE_STEP_REST = 30,
    ADDRESS_STEP = 36,
    EXTENDED_SIZE = 42,
    EXTENDED_OPCODE = 48,
    DISCRIMINATOR = 54,
};

enum {
    STATE_BITS = 6,
    STATE_MASK = 63
};

/*
 * The machine fits one word, to which each byte adds its effect. These are where its fields start.
 * The first counts bytes, and the last two are distances from the start of a lap.
 */
enum {
    AT_COLUMN = 8,
    AT_FILE = 15,
    AT_DISCRIMINATOR = 22,
    AT_LINE = 29,
    AT_ADDRESS = 50,
};

enum {
    SETTING_MASK = 0x7f,
    LONGEST_LAP = 255, /* its steps of up to 8192 lines, in three bytes each, fit their field */
    LONGEST_USUAL_ROW = 16,
    LINE_BIAS = 1 << 20, /* keeps that field positive */
    TOO_FAR = 1 << 12,   /* an address step that ends any lap */
};

static uint64_t in_field(unsigned start, int64_t value)
{
    return (uint64_t)value << start;
}

static uint64_t address_step(uint64_t size)
{
    return min_u64(size, TOO_FAR) << AT_ADDRESS;
}

static ALWAYS_INLINE void define(struct line_skipper *skipper, enum state state, unsigned byte,
                                 enum state next, uint64_t effect)
{
    uint64_t others = skipper->next_states[byte] & ~((uint64_t)STATE_MASK << state);
    skipper->next_states[byte] = others | (uint64_t)next << state;
    skipper->effects[state / STATE_BITS][byte] = effect + 1;
}

static ALWAYS_INLINE void define_opcode(struct line_skipper *skipper, unsigned byte,
                                        enum state next, uint64_t effect)
{
    define(skipper, AFTER_ROW, byte, next, effect);
    define(skipper, OPCODE, byte, next, effect);
}

static void define_opcodes(struct line_skipper *skipper, const struct line_header *header)
{
    uint64_t unit = header->instruction_size, advance = 0;
    for (unsigned byte = header->first_special_opcode, step = 0; byte < 256; byte++, step++) {
        if (step == header->line_range) {
            step = 0;
            advance += unit;
        }
        define_opcode(skipper, byte, AFTER_ROW,
                      address_step(advance) + in_field(AT_LINE, header->line_base + (int)step));
    }
    /* Those without operands are flags for debuggers. */
    for (unsigned byte = DW_LNS_copy; byte < header->first_special_opcode; byte++)
        define_opcode(skipper, byte, OPCODE,
                      address_step(header->operand_counts.data[byte - 1] ? TOO_FAR : 0));
    define_opcode(skipper, 0, EXTENDED_SIZE, 0);
    define_opcode(skipper, DW_LNS_copy, AFTER_ROW, 0);
    define_opcode(skipper, DW_LNS_advance_pc, ADDRESS_STEP, 0);
    define_opcode(skipper, DW_LNS_advance_line, LINE_STEP, 0);
    define_opcode(skipper, DW_LNS_set_file, FILE_NUMBER, 0);
    define_opcode(skipper, DW_LNS_set_column, COLUMN, 0);
    define_opcode(skipper, DW_LNS_const_add_pc, OPCODE, address_step(advance));
    define_opcode(skipper, DW_LNS_fixed_advance_pc, OPCODE, address_step(TOO_FAR));
}

/* A file that is not listed is for the line machine to judge. */
static void define_operands(struct line_skipper *skipper, const struct line_header *header)
{
    const uint64_t stop = address_step(TOO_FAR);
    for (unsigned byte = 0; byte < 0x80; byte++) {
        int64_t signed_byte = (int64_t)(byte ^ 0x40) - 0x40;
        skipper->next_states[byte] = 0;
        define(skipper, COLUMN, byte, OPCODE, in_field(AT_COLUMN, byte));
        define(skipper, FILE_NUMBER, byte, OPCODE,
               byte < header->files.count ? in_field(AT_FILE, byte) : stop);
        define(skipper, LINE_STEP, byte, OPCODE, in_field(AT_LINE, signed_byte));
        define(skipper, LINE_STEP_REST, byte, OPCODE, in_field(AT_LINE + 7, signed_byte));
        define(skipper, ADDRESS_STEP, byte, OPCODE,
               address_step((uint64_t)byte * header->instruction_size));
        define(skipper, EXTENDED_SIZE, byte, EXTENDED_OPCODE, byte == 2 ? 0 : stop);
        define(skipper, EXTENDED_OPCODE, byte, DISCRIMINATOR,
               byte == DW_LNE_set_discriminator ? 0 : stop);
        define(skipper, DISCRIMINATOR, byte, OPCODE, in_field(AT_DISCRIMINATOR, byte));
    }
    for (unsigned byte = 0x80; byte < 256; byte++) {
        skipper->next_states[byte] = 0;
#pragma GCC unroll 8
        for (enum state state = COLUMN; state <= DISCRIMINATOR; state += STATE_BITS)
            define(skipper, state, byte, LINE_STEP_REST,
                   state == LINE_STEP ? in_field(AT_LINE, byte & 0x7f) : stop);
    }
}

bool line_skipper_init(struct line_skipper *skipper, const struct line_header *header)
{
    if (header->first_special_opcode <= DW_LNS_fixed_advance_pc)
        return false;
    define_operands(skipper, header);
    define_opcodes(skipper, header);
    return true;
}

/* Gives the word at the end of the last row that stays within so many bytes of code. */
static uint64_t run_lap(const struct line_skipper *skipper, struct cursor lap, uint64_t word,
                        uint64_t reach)
{
    static const uint64_t cleared[STATE_MASK + 1] = {
        [AFTER_ROW] = (uint64_t)SETTING_MASK << AT_DISCRIMINATOR,
        [COLUMN] = (uint64_t)SETTING_MASK << AT_COLUMN,
        [FILE_NUMBER] = (uint64_t)SETTING_MASK << AT_FILE,
        [DISCRIMINATOR] = (uint64_t)SETTING_MASK << AT_DISCRIMINATOR,
    };
    uint64_t latest[STATE_MASK + 1], limit = address_step(reach);
    unsigned state = AFTER_ROW;
    latest[AFTER_ROW] = word;
    while (cursor_left(&lap)) {
        uint8_t byte = cursor_u8(&lap);
        word = (word & ~cleared[state]) + skipper->effects[state / STATE_BITS][byte];
        if (word >= limit)
            break;
        state = skipper->next_states[byte] >> state & STATE_MASK;
        latest[state] = word;
    }
    return latest[AFTER_ROW];
}

size_t line_skipper_run(const struct line_skipper *skipper, struct bytes program, uint64_t limit,
                        struct machine *row)
{
    struct cursor rest = cursor_at(program, 0, false);
    while (row->address < limit && (row->file | row->column | row->discriminator) <= SETTING_MASK) {
        struct cursor lap = cursor_over(rest.at, min_u64(cursor_left(&rest), LONGEST_LAP));
        uint64_t word = in_field(AT_COLUMN, row->column) | in_field(AT_FILE, (int64_t)row->file) |
                        in_field(AT_DISCRIMINATOR, row->discriminator) |
                        in_field(AT_LINE, LINE_BIAS);
        word = run_lap(skipper, lap, word, limit - row->address);
        row->address += word >> AT_ADDRESS;
        row->line += (uint32_t)(word >> AT_LINE & (2 * LINE_BIAS - 1)) - LINE_BIAS;
        row->column = word >> AT_COLUMN & SETTING_MASK;
        row->file = word >> AT_FILE & SETTING_MASK;
        row->discriminator = word >> AT_DISCRIMINATOR & SETTING_MASK;
        cursor_skip(&rest, (uint8_t)word);
        if ((uint8_t)word < LONGEST_LAP - LONGEST_USUAL_ROW) /* so it was stopped */
            break;
    }
    return program.size - cursor_left(&rest);
}
