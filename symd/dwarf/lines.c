/* The line program's state machine (DWARF 5, 6.2.2 and 6.2.5). */
#include "symd/dwarf/decoding.h"

#include <dwarf.h>

static const char damaged[] = "its line program is damaged";

struct machine {
    uint64_t address;
    uint64_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

static const struct machine initial_state = {.file = 1, .line = 1};

struct table_builder {
    struct decoding *decoding;
    interval_list spans;
    enum {
        BETWEEN_SEQUENCES,
        IN_LIVE_SEQUENCE,
        IN_DISCARDED_SEQUENCE
    } state;
    size_t first_row; /* of the open sequence */
    uint32_t first_line;
    uint64_t last_address;
};

/* Where 0 is real code, a sequence from there is real only if it ends with a real function. */
static bool is_discarded_at_zero(const struct decoding *decoding, uint64_t end)
{
    if (!decoding->host->is_function_at_zero)
        return false;
    if (span_map_find(&decoding->code->innermost_scopes, 0, &(uint64_t){0}) != NO_ID)
        vector_each(function_end, &decoding->function_ends)
            if (*function_end == end)
                return false;
    return true;
}

/*
 * Folded functions leave several sequences at one address, in an order that need not be that of
 * their entries. The one that opens nearest to the chosen function's declaration is its own.
 */
static uint32_t distance_from_function(const struct unit_code *code, uint64_t start, uint32_t line)
{
    uint32_t scope = span_map_find(&code->innermost_scopes, start, &(uint64_t){0});
    if (scope == NO_ID)
        return UINT32_MAX;
    while (code->scopes.items[scope].caller != NO_ID)
        scope = code->scopes.items[scope].caller;
    uint32_t declared = code->functions.items[code->scopes.items[scope].function].declaration_line;
    /* A body opens at or after its declaration, so a line before it belongs to another function. */
    return declared ? line - declared : 0;
}

static void end_sequence(struct table_builder *builder, uint64_t end)
{
    struct decoding *decoding = builder->decoding;
    struct unit_code *code = decoding->code;
    bool was_live = builder->state == IN_LIVE_SEQUENCE && code->rows.count > builder->first_row;
    builder->state = BETWEEN_SEQUENCES;
    if (!was_live)
        return;
    uint64_t start = code->rows.items[builder->first_row].address;
    if (start == 0 && is_discarded_at_zero(decoding, end)) {
        code->rows.count = builder->first_row;
        return;
    }
    struct sequence sequence = {(uint32_t)builder->first_row,
                                (uint32_t)(code->rows.count - builder->first_row)};
    struct interval span = {start, end, distance_from_function(code, start, builder->first_line),
                            (uint32_t)code->sequences.count};
    decoding_check_memory(decoding, code->rows.count < NO_ID &&
                                        vector_push(&builder->spans, span) &&
                                        vector_push(&code->sequences, sequence));
}

static void begin_sequence(struct table_builder *builder, uint64_t address, uint32_t line)
{
    bool is_live = layout_is_code(builder->decoding->host->layout, address);
    builder->state = is_live ? IN_LIVE_SEQUENCE : IN_DISCARDED_SEQUENCE;
    builder->first_row = builder->decoding->code->rows.count;
    builder->first_line = line;
    builder->last_address = 0;
}

static ALWAYS_INLINE void emit_row(struct table_builder *builder, struct machine *machine)
{
    struct decoding *decoding = builder->decoding;
    __auto_type rows = &decoding->code->rows;
    if (unlikely(builder->state == BETWEEN_SEQUENCES))
        begin_sequence(builder, machine->address, machine->line);
    if (builder->state == IN_LIVE_SEQUENCE) {
        if (unlikely(builder->last_address > machine->address))
            decoding_check(decoding, "its line program goes backwards");
        /* The last row at an address counts. */
        rows->count -=
            (builder->last_address == machine->address) & (rows->count > builder->first_row);
        builder->last_address = machine->address;
        uint32_t file = decoding_use_file(decoding, machine->file);
        if (vector_reserve(rows, 1))
            rows->items[rows->count++] = (struct line_row){
                machine->address, {file, machine->line, machine->column, machine->discriminator}};
        else
            decoding_check(decoding, elf_out_of_memory);
    }
    machine->discriminator = 0;
}

/*
 * BOLT lets a sequence run on into code that lies before it. Nothing then says how far the last row
 * reaches, but it cannot be past the end of its scope.
 */
static void break_sequence(struct table_builder *builder)
{
    uint64_t last = builder->last_address, end = UINT64_MAX;
    bool has_scope = span_map_find(&builder->decoding->code->innermost_scopes, last, &end) != NO_ID;
    end_sequence(builder, has_scope ? end : add_saturating(last, 1));
}

static ALWAYS_INLINE void run_extended(struct table_builder *builder, struct machine *machine,
                                       struct cursor operands)
{
    struct decoding *decoding = builder->decoding;
    switch (cursor_u8(&operands)) {
    case DW_LNE_end_sequence:
        end_sequence(builder, machine->address);
        *machine = initial_state;
        break;
    case DW_LNE_set_address:
        machine->address = cursor_uint(&operands, (unsigned)min_u64(cursor_left(&operands), 8));
        if (builder->state == IN_LIVE_SEQUENCE && machine->address < builder->last_address)
            break_sequence(builder);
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
    decoding_check(decoding, operands.overrun ? damaged : NULL);
}

static void run_program(struct table_builder *builder)
{
    const struct line_header header = builder->decoding->line_header;
    struct cursor cursor = header.program;
    if (!cursor_left(&cursor))
        return;
    struct machine machine = initial_state;
    /* Multiplying by this divides any byte exactly, and much sooner. */
    const int reciprocal = (1 << 16) / header.line_range + 1;
    while (cursor_left(&cursor) && !builder->decoding->problem) {
        uint8_t opcode = cursor_u8(&cursor);
        if (opcode >= header.first_special_opcode) {
            uint8_t special = (uint8_t)(opcode - header.first_special_opcode);
            int advance = special * reciprocal >> 16;
            machine.address += (uint64_t)advance * header.instruction_size;
            machine.line += (uint32_t)(header.line_base + special - advance * header.line_range);
            emit_row(builder, &machine);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended(builder, &machine, cursor_split(&cursor, cursor_uleb(&cursor)));
            break;
        case DW_LNS_copy:
            emit_row(builder, &machine);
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
    decoding_check(builder->decoding,
                   cursor.overrun || builder->state != BETWEEN_SEQUENCES ? damaged : NULL);
}

void decode_lines(struct decoding *decoding)
{
    struct table_builder builder = {.decoding = decoding};
    run_program(&builder);
    if (!decoding->problem)
        decoding_check_memory(
            decoding, span_map_build(&decoding->code->sequences_by_address, &builder.spans));
    vector_free(&builder.spans);
}
