/* The variables of all units, by address. */
#include "symd/dwarf/reader_parts.h"

static bool list_variables(struct dwarf_reader *reader)
{
    dwarf_reader_prepare_all(reader, (struct side_job){0});
    struct tier *roots = reader_tier(reader, TIER_ROOTS);
    /* Backwards, since a search finds the last of equals and the first unit's copy is the one kept.
     */
    for (uint32_t i = (uint32_t)roots->claims.unit_offsets.count; i--;) {
        struct lazy_unit *lazy = reader_unit(reader, roots, i);
        if (!lazy)
            return false;
        const struct unit_code *code = reader_decode(reader, lazy);
        vector_each(variable, &code->variables) {
            struct keyed place = {variable->address, reader->variables.count};
            if (!vector_push(&reader->variables, variable) ||
                !vector_push(&reader->variable_order, place))
                return false;
        }
    }
    return keyed_sort(&reader->variable_order);
}

const struct variable *dwarf_reader_variable(struct dwarf_reader *reader, uint64_t address)
{
    if (once_begin(&reader->variables_listed)) {
        if (!list_variables(reader)) {
            reader->variable_order.count = 0;
            reader_note_problem(reader, 0, elf_out_of_memory);
        }
        once_end(&reader->variables_listed);
    }
    const struct keyed *order = reader->variable_order.items;
    size_t passed = count_up_to(order, reader->variable_order.count, sizeof *order, address);
    return passed && order[passed - 1].key == address
               ? reader->variables.items[order[passed - 1].value]
               : NULL;
}
