#include "symd/dwarf/line_parts.h"

#include "symd/base/bytewise.h"

#include <dwarf.h>

/* Moves past the next three bytes that look like DW_LNE_end_sequence. False near the end. */
static bool pass_next_end(struct cursor *program)
{
    const size_t size = 3;
    while (cursor_left(program) >= LANE_COUNT + size) {
        size_t first = lanes_first(lanes_equal(lanes_load(program->at), 0) &
                                   lanes_equal(lanes_load(program->at + 1), 1) &
                                   lanes_equal(lanes_load(program->at + 2), DW_LNE_end_sequence));
        cursor_skip(program, first);
        if (first < LANE_COUNT)
            return cursor_skip(program, size);
    }
    return false;
}

/* False unless an address is set before any row is made. */
static bool read_start(struct cursor program, uint64_t *address)
{
    const unsigned most_settings = 6;
    for (unsigned i = 0; i < most_settings; i++) {
        uint8_t opcode = cursor_u8(&program);
        if (opcode == DW_LNS_set_file || opcode == DW_LNS_set_column) {
            cursor_uleb(&program);
        } else if (opcode == 0) {
            size_t size = cursor_u8(&program) - 1U;
            if (cursor_u8(&program) != DW_LNE_set_address || (size != 4 && size != 8))
                return false;
            *address = cursor_uint(&program, (unsigned)size);
            return !program.overrun;
        } else if (opcode != DW_LNS_negate_stmt && opcode != DW_LNS_set_prologue_end &&
                   opcode != DW_LNS_set_epilogue_begin) {
            return false;
        }
    }
    return false;
}

bool line_parts_find(line_parts *parts, const struct line_header *header)
{
    struct line_part part = {.program = header->program};
    part.is_plain = read_start(part.program, &part.address);
    struct cursor rest = part.program;
    /* With fewer standard opcodes, some of those above would make rows. */
    while (header->first_special_opcode > DW_LNS_set_epilogue_begin && pass_next_end(&rest)) {
        uint64_t address;
        if (!read_start(rest, &address)) {
            part.is_plain = false;
            continue;
        }
        part.program.end = rest.at;
        if (!vector_push(parts, part))
            return false;
        part = (struct line_part){rest, address, true};
    }
    part.is_plain = false; /* its last bytes were not searched */
    return vector_push(parts, part);
}
