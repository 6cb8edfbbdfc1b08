/* All the rows of a unit's line program, in sequences. */
#include "symd/dwarf/line_machine.h"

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

static void end_sequence(void *context, uint64_t end)
{
    struct table_builder *builder = context;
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

static ALWAYS_INLINE void add_row(void *context, const struct machine *machine)
{
    struct table_builder *builder = context;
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
}

/*
 * BOLT lets a sequence run on into code that lies before it. Nothing then says how far the last row
 * reaches, but it cannot be past the end of its scope.
 */
static void break_sequence(void *context, uint64_t address)
{
    struct table_builder *builder = context;
    if (builder->state != IN_LIVE_SEQUENCE || address >= builder->last_address)
        return;
    uint64_t last = builder->last_address, end = UINT64_MAX;
    bool has_scope = span_map_find(&builder->decoding->code->innermost_scopes, last, &end) != NO_ID;
    end_sequence(builder, has_scope ? end : add_saturating(last, 1));
}

void decode_lines(struct decoding *decoding)
{
    struct table_builder builder = {.decoding = decoding};
    run_line_program(decoding, decoding->line_header.program,
                     (struct line_listener){add_row, break_sequence, end_sequence, NULL}, &builder);
    decoding_check(decoding, builder.state == BETWEEN_SEQUENCES ? NULL : damaged_line_program);
    if (!decoding->problem)
        decoding_check_memory(
            decoding, span_map_build(&decoding->code->sequences_by_address, &builder.spans));
    vector_free(&builder.spans);
}
