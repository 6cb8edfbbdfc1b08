#include "symd/dwarf/form.h"

#include <dwarf.h>

/* Sizes that are known only with the unit. */
enum {
    ADDRESS_SIZED = ENCODING_UNKNOWN + 1,
    OFFSET_SIZED
};

static const struct form standard_forms[STANDARD_FORM_COUNT] = {
    [DW_FORM_addr] = {ADDRESS_SIZED, VALUE_ADDRESS},
    [DW_FORM_addrx] = {ENCODING_ULEB, VALUE_ADDRESS_INDEX},
    [DW_FORM_addrx1] = {1, VALUE_ADDRESS_INDEX},
    [DW_FORM_addrx2] = {2, VALUE_ADDRESS_INDEX},
    [DW_FORM_addrx3] = {3, VALUE_ADDRESS_INDEX},
    [DW_FORM_addrx4] = {4, VALUE_ADDRESS_INDEX},
    [DW_FORM_block] = {ENCODING_BLOCK, VALUE_BLOCK},
    [DW_FORM_block1] = {ENCODING_BLOCK1, VALUE_BLOCK},
    [DW_FORM_block2] = {ENCODING_BLOCK2, VALUE_BLOCK},
    [DW_FORM_block4] = {ENCODING_BLOCK4, VALUE_BLOCK},
    [DW_FORM_exprloc] = {ENCODING_BLOCK, VALUE_BLOCK},
    [DW_FORM_data1] = {1, VALUE_CONSTANT},
    [DW_FORM_data2] = {2, VALUE_CONSTANT},
    [DW_FORM_data4] = {4, VALUE_CONSTANT},
    [DW_FORM_data8] = {8, VALUE_CONSTANT},
    [DW_FORM_data16] = {16, VALUE_OTHER},
    [DW_FORM_sdata] = {ENCODING_SLEB, VALUE_CONSTANT},
    [DW_FORM_udata] = {ENCODING_ULEB, VALUE_CONSTANT},
    [DW_FORM_implicit_const] = {0, VALUE_CONSTANT},
    [DW_FORM_sec_offset] = {OFFSET_SIZED, VALUE_CONSTANT},
    [DW_FORM_flag] = {1, VALUE_OTHER},
    [DW_FORM_flag_present] = {0, VALUE_OTHER},
    [DW_FORM_indirect] = {ENCODING_INDIRECT, VALUE_OTHER},
    [DW_FORM_loclistx] = {ENCODING_ULEB, VALUE_OTHER},
    [DW_FORM_rnglistx] = {ENCODING_ULEB, VALUE_LIST_INDEX},
    [DW_FORM_ref1] = {1, VALUE_UNIT_REFERENCE},
    [DW_FORM_ref2] = {2, VALUE_UNIT_REFERENCE},
    [DW_FORM_ref4] = {4, VALUE_UNIT_REFERENCE},
    [DW_FORM_ref8] = {8, VALUE_UNIT_REFERENCE},
    [DW_FORM_ref_udata] = {ENCODING_ULEB, VALUE_UNIT_REFERENCE},
    [DW_FORM_ref_addr] = {OFFSET_SIZED, VALUE_FILE_REFERENCE},
    [DW_FORM_ref_sig8] = {8, VALUE_OTHER},
    [DW_FORM_ref_sup4] = {4, VALUE_SUPPLEMENT_REFERENCE},
    [DW_FORM_ref_sup8] = {8, VALUE_SUPPLEMENT_REFERENCE},
    [DW_FORM_string] = {ENCODING_STRING, VALUE_STRING},
    [DW_FORM_strp] = {OFFSET_SIZED, VALUE_STRING_OFFSET},
    [DW_FORM_line_strp] = {OFFSET_SIZED, VALUE_LINE_STRING_OFFSET},
    [DW_FORM_strp_sup] = {OFFSET_SIZED, VALUE_SUPPLEMENT_STRING_OFFSET},
    [DW_FORM_strx] = {ENCODING_ULEB, VALUE_STRING_INDEX},
    [DW_FORM_strx1] = {1, VALUE_STRING_INDEX},
    [DW_FORM_strx2] = {2, VALUE_STRING_INDEX},
    [DW_FORM_strx3] = {3, VALUE_STRING_INDEX},
    [DW_FORM_strx4] = {4, VALUE_STRING_INDEX},
};

/* The GNU extensions that DWARF 5 adopted are encoded as their standard heirs are. */
static uint64_t standard_code(uint64_t code)
{
    switch (code) {
    case DW_FORM_GNU_addr_index:
        return DW_FORM_addrx;
    case DW_FORM_GNU_str_index:
        return DW_FORM_strx;
    case DW_FORM_GNU_strp_alt:
        return DW_FORM_strp_sup;
    default:
        return code;
    }
}

struct form form_describe(uint64_t code, struct unit_format format)
{
    if (code == DW_FORM_GNU_ref_alt)
        return (struct form){format.offset_size, VALUE_SUPPLEMENT_REFERENCE};
    code = standard_code(code);
    if (code >= COUNT_OF(standard_forms) || standard_forms[code].kind == VALUE_ABSENT)
        return (struct form){ENCODING_UNKNOWN, VALUE_OTHER};
    struct form form = standard_forms[code];
    if (form.encoding == ADDRESS_SIZED || (code == DW_FORM_ref_addr && format.version == 2))
        form.encoding = format.address_size;
    else if (form.encoding == OFFSET_SIZED)
        form.encoding = format.offset_size;
    return form;
}

struct form_table form_table_for(struct unit_format format)
{
    struct form_table table = {.format = format};
    for (size_t code = 0; code < STANDARD_FORM_COUNT; code++)
        table.standard[code] = form_describe(code, format);
    return table;
}

static struct value read_block(struct cursor *cursor, uint64_t size)
{
    struct bytes block = cursor_bytes(cursor, size);
    return (struct value){
        .block = block.data, .block_size = (uint32_t)block.size, .kind = VALUE_BLOCK};
}

struct value form_read_rare(struct cursor *cursor, struct form form, struct unit_format format)
{
    switch (form.encoding) {
    case ENCODING_STRING:
        return (struct value){.string = cursor_string(cursor), .kind = form.kind};
    case ENCODING_SLEB:
        return (struct value){.number = (uint64_t)cursor_sleb(cursor), .kind = form.kind};
    case ENCODING_BLOCK1:
        return read_block(cursor, cursor_u8(cursor));
    case ENCODING_BLOCK2:
        return read_block(cursor, cursor_u16(cursor));
    case ENCODING_BLOCK4:
        return read_block(cursor, cursor_u32(cursor));
    case ENCODING_INDIRECT:
        form = form_describe(cursor_uleb(cursor), format);
        if (form.encoding != ENCODING_INDIRECT)
            return form_read(cursor, form, format, 0);
        break;
    case ENCODING_UNKNOWN:
        break;
    default:
        return (struct value){.number = cursor_uint(cursor, form.encoding), .kind = form.kind};
    }
    cursor_fail(cursor);
    return (struct value){.kind = VALUE_OTHER};
}
