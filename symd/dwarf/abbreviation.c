#include "symd/dwarf/abbreviation.h"

#include "symd/base/intervals.h"
#include "symd/elf/section.h"

#include <dwarf.h>

/* Real entries have a dozen or so; this bounds the work that one byte of input can cause. */
enum {
    MOST_ATTRIBUTES = 256
};

enum {
    AT_GNU_DISCRIMINATOR = 0x2136
}; /* missing from dwarf.h */

#define BIT(field) (1U << (field))

static const char damaged[] = "its abbreviations are damaged";

static enum field field_of(uint64_t attribute)
{
    static const uint8_t standard[] = {
        [DW_AT_name] = FIELD_NAME,
        [DW_AT_linkage_name] = FIELD_LINKAGE_NAME,
        [DW_AT_abstract_origin] = FIELD_ORIGIN,
        [DW_AT_specification] = FIELD_ORIGIN,
        [DW_AT_decl_file] = FIELD_DECLARATION_FILE,
        [DW_AT_decl_line] = FIELD_DECLARATION_LINE,
        [DW_AT_low_pc] = FIELD_LOW_PC,
        [DW_AT_high_pc] = FIELD_HIGH_PC,
        [DW_AT_ranges] = FIELD_RANGES,
        [DW_AT_call_file] = FIELD_CALL_FILE,
        [DW_AT_call_line] = FIELD_CALL_LINE,
        [DW_AT_call_column] = FIELD_CALL_COLUMN,
        [DW_AT_location] = FIELD_LOCATION,
        [DW_AT_language] = FIELD_LANGUAGE,
        [DW_AT_comp_dir] = FIELD_DIRECTORY,
        [DW_AT_stmt_list] = FIELD_LINE_PROGRAM,
        [DW_AT_addr_base] = FIELD_ADDRESS_BASE,
        [DW_AT_str_offsets_base] = FIELD_STRING_OFFSETS_BASE,
        [DW_AT_rnglists_base] = FIELD_RANGE_LISTS_BASE,
        [DW_AT_dwo_name] = FIELD_SPLIT_NAME,
    };
    switch (attribute) {
    case DW_AT_MIPS_linkage_name:
        return FIELD_LINKAGE_NAME;
    case AT_GNU_DISCRIMINATOR:
        return FIELD_DISCRIMINATOR;
    case DW_AT_GNU_addr_base:
        return FIELD_ADDRESS_BASE;
    case DW_AT_GNU_ranges_base:
        return FIELD_SPLIT_RANGES_BASE;
    case DW_AT_GNU_dwo_name:
        return FIELD_SPLIT_NAME;
    case DW_AT_GNU_dwo_id:
        return FIELD_SPLIT_ID;
    default:
        return attribute < COUNT_OF(standard) ? standard[attribute] : FIELD_UNWANTED;
    }
}

/* An abbreviation as the file spells it. */
struct declaration {
    uint64_t code;
    uint64_t tag;
    bool has_children;
    bool is_declaration;
    bool has_location_block;
    uint8_t sibling_size;
    uint32_t fields;
    size_t count;
    struct step attributes[MOST_ATTRIBUTES];
};

/* False at the end of the table, and on damage, which is an overrun. */
static bool read_declaration(struct declaration *declaration, struct cursor *cursor,
                             struct unit_format format)
{
    declaration->code = cursor_left(cursor) ? cursor_uleb(cursor) : 0;
    if (declaration->code == 0)
        return false;
    declaration->tag = cursor_uleb(cursor);
    declaration->has_children = cursor_u8(cursor);
    declaration->is_declaration = declaration->has_location_block = false;
    declaration->fields = declaration->sibling_size = 0;
    for (declaration->count = 0; declaration->count < MOST_ATTRIBUTES; declaration->count++) {
        uint64_t name = cursor_uleb(cursor);
        uint64_t form = cursor_uleb(cursor);
        if (name == 0 && form == 0)
            return !cursor->overrun;
        struct step *step = &declaration->attributes[declaration->count];
        *step =
            (struct step){.form = form_describe(form, format), .field = (uint8_t)field_of(name)};
        if (form == DW_FORM_implicit_const)
            step->implied = (uint32_t)cursor_sleb(cursor);
        declaration->fields |= BIT(step->field);
        bool is_sibling = name == DW_AT_sibling && step->form.kind == VALUE_UNIT_REFERENCE;
        declaration->sibling_size =
            is_sibling && step->form.encoding <= 4 ? step->form.encoding : 0;
        declaration->is_declaration |= name == DW_AT_declaration;
        declaration->has_location_block |= name == DW_AT_location && step->form.kind == VALUE_BLOCK;
    }
    cursor_fail(cursor);
    return false;
}

/* Moves to the declaration with this code, or to the end of the table. */
static void seek_declaration(struct cursor *cursor, uint64_t code)
{
    for (struct cursor ahead = *cursor; cursor_left(&ahead); *cursor = ahead) {
        uint64_t found = cursor_uleb(&ahead);
        if (found == code || found == 0)
            return;
        cursor_uleb(&ahead); /* the tag */
        cursor_u8(&ahead);   /* whether it has children */
        for (uint64_t name = 1, form = 0; name || form;) {
            name = cursor_uleb(&ahead);
            form = cursor_uleb(&ahead);
            if (form == DW_FORM_implicit_const)
                cursor_sleb(&ahead);
        }
    }
}

/* Gives the role, and the fields that the walk, or a reference from another entry, will need. */
static enum role choose_role(const struct declaration *declaration, uint32_t *wanted)
{
    const uint32_t naming =
        BIT(FIELD_NAME) | BIT(FIELD_LINKAGE_NAME) | BIT(FIELD_ORIGIN) | BIT(FIELD_DECLARATION_LINE);
    const uint32_t placing =
        BIT(FIELD_ORIGIN) | BIT(FIELD_DECLARATION_FILE) | BIT(FIELD_DECLARATION_LINE);
    const uint32_t code = BIT(FIELD_LOW_PC) | BIT(FIELD_HIGH_PC) | BIT(FIELD_RANGES);
    const uint32_t call = BIT(FIELD_CALL_FILE) | BIT(FIELD_CALL_LINE) | BIT(FIELD_CALL_COLUMN) |
                          BIT(FIELD_DISCRIMINATOR);
    switch (declaration->tag) {
    case DW_TAG_compile_unit:
    case DW_TAG_skeleton_unit:
        *wanted = ~BIT(FIELD_UNWANTED);
        return ROLE_UNIT;
    case DW_TAG_partial_unit:
    case DW_TAG_type_unit:
        *wanted = ~BIT(FIELD_UNWANTED);
        return ROLE_SHARED_UNIT;
    case DW_TAG_subprogram:
        *wanted = naming | code;
        return declaration->fields & code ? ROLE_FUNCTION : ROLE_SIGNATURE;
    case DW_TAG_inlined_subroutine:
        *wanted = naming | code | call;
        return ROLE_INLINED_CALL;
    case DW_TAG_variable:
        *wanted = placing | (declaration->has_location_block ? BIT(FIELD_LOCATION) : 0);
        return declaration->has_location_block ? ROLE_VARIABLE : ROLE_NONE;
    case DW_TAG_member: /* how DWARF 4 declares a static member */
        *wanted = declaration->is_declaration ? placing : 0;
        return ROLE_NONE;
    case DW_TAG_namespace:
        *wanted = BIT(FIELD_NAME);
        return ROLE_NAMESPACE;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        *wanted = naming & ~BIT(FIELD_LINKAGE_NAME);
        return ROLE_RECORD;
    default:
        *wanted = 0;
        return ROLE_NONE;
    }
}

static bool compile(struct abbreviation_table *table, const struct declaration *declaration)
{
    uint32_t wanted;
    struct abbreviation abbreviation = {
        .code = declaration->code,
        .first_step = (uint32_t)table->steps.count,
        .role = choose_role(declaration, &wanted) & 0xf,
        .sibling_size = (declaration->has_children ? declaration->sibling_size : 0U) & 7,
        .has_children = declaration->has_children,
    };
    abbreviation.fields = declaration->fields & wanted;
    if (!vector_reserve(&table->steps, declaration->count))
        return false;
    bool size_is_fixed = true;
    unsigned skip = 0;
    for (size_t i = 0; i < declaration->count; i++) {
        struct step step = declaration->attributes[i];
        bool is_fixed = step.form.encoding <= ENCODING_LARGEST_FIXED;
        size_is_fixed &= is_fixed;
        abbreviation.fixed_size = (uint16_t)(abbreviation.fixed_size + step.form.encoding);
        if (!(wanted & BIT(step.field)))
            step.field = FIELD_UNWANTED;
        if (step.field == FIELD_UNWANTED && is_fixed && skip + step.form.encoding <= UINT8_MAX) {
            skip += step.form.encoding;
            continue;
        }
        step.skip = (uint8_t)skip;
        skip = 0;
        table->steps.items[table->steps.count++] = step;
        abbreviation.step_count++;
    }
    abbreviation.last_skip = (uint8_t)skip;
    abbreviation.skip_step_count = size_is_fixed ? 0 : abbreviation.step_count;
    return vector_push(&table->abbreviations, abbreviation);
}

static int compare_codes(const void *a, const void *b)
{
    return compare_u64(((const struct abbreviation *)a)->code,
                       ((const struct abbreviation *)b)->code);
}

const char *abbreviations_compile(struct abbreviation_table *table, struct cursor cursor,
                                  struct unit_format format, uint64_t only_code)
{
    struct declaration declaration;
    declaration.count = 0;
    bool is_sorted = true;
    if (only_code)
        seek_declaration(&cursor, only_code);
    while (read_declaration(&declaration, &cursor, format)) {
        if (table->abbreviations.count &&
            vector_last(&table->abbreviations)->code >= declaration.code)
            is_sorted = false;
        if (table->steps.count > UINT32_MAX - MOST_ATTRIBUTES)
            return damaged;
        if (!compile(table, &declaration))
            return elf_out_of_memory;
        if (only_code)
            return NULL;
    }
    if (!is_sorted)
        vector_sort(&table->abbreviations, compare_codes);
    if (declaration.count == MOST_ATTRIBUTES)
        return "an abbreviation is damaged, or past the limit of 255 attributes";
    return cursor.overrun ? damaged : NULL;
}

void abbreviations_free(struct abbreviation_table *table)
{
    vector_free(&table->abbreviations);
    vector_free(&table->steps);
}

const struct abbreviation *abbreviations_search(const struct abbreviation_table *table,
                                                uint64_t code)
{
    const struct abbreviation *all = table->abbreviations.items;
    size_t passed = count_up_to(all, table->abbreviations.count, sizeof *all, code);
    return passed && all[passed - 1].code == code ? &all[passed - 1] : NULL;
}
