#include "symd/dwarf/abbreviation.h"

#include "symd/base/bytewise.h"
#include "symd/base/intervals.h"
#include "symd/elf/section.h"

#include <dwarf.h>

/* Real entries have a dozen or so; this bounds the work that one byte of input can cause. */
enum {
    MOST_ATTRIBUTES = 256
};

enum {
    USUAL_COUNT = 256 /* in a table */
};

enum {
    AT_GNU_DISCRIMINATOR = 0x2136
}; /* missing from dwarf.h */

#define BIT(field) (1U << (field))

static const char damaged[] = "its abbreviations are damaged";

static ALWAYS_INLINE enum field field_of(uint64_t attribute)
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
    if (attribute < COUNT_OF(standard))
        return standard[attribute];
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
        return FIELD_UNWANTED;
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
    uint8_t largest_encoding;
    uint16_t fixed_size; /* if all encodings are sizes */
    uint32_t fields;
    size_t count;
    struct step *attributes; /* room for MOST_ATTRIBUTES */
};

static ALWAYS_INLINE uint8_t size_of_sibling(const struct declaration *declaration)
{
    struct form form = declaration->attributes[declaration->count - 1].form;
    bool is_usable = declaration->has_children && form.kind == VALUE_UNIT_REFERENCE;
    return is_usable && form.encoding <= 4 ? form.encoding : 0;
}

/* False at the end of the table, and on damage, which is an overrun. */
static ALWAYS_INLINE bool read_declaration(struct declaration *declaration, struct cursor *cursor,
                                           const struct form_table *forms)
{
    *declaration = (struct declaration){.code = cursor_left(cursor) ? cursor_uleb(cursor) : 0,
                                        .attributes = declaration->attributes};
    if (declaration->code == 0)
        return false;
    declaration->tag = cursor_uleb(cursor);
    declaration->has_children = cursor_u8(cursor);
    for (uint64_t last_name = 0; declaration->count < MOST_ATTRIBUTES; declaration->count++) {
        uint64_t name = cursor_uleb(cursor);
        uint64_t form = cursor_uleb(cursor);
        if ((name | form) == 0) {
            if (last_name == DW_AT_sibling)
                declaration->sibling_size = size_of_sibling(declaration);
            return !cursor->overrun;
        }
        struct step step = {.form = form_table_at(forms, form), .field = (uint8_t)field_of(name)};
        if (form == DW_FORM_implicit_const)
            step.implied = (uint32_t)cursor_sleb(cursor);
        declaration->attributes[declaration->count] = step;
        declaration->fields |= BIT(step.field);
        declaration->fixed_size = (uint16_t)(declaration->fixed_size + step.form.encoding);
        declaration->largest_encoding =
            (uint8_t)max_u64(declaration->largest_encoding, step.form.encoding);
        declaration->is_declaration |= name == DW_AT_declaration;
        declaration->has_location_block |=
            (name == DW_AT_location) & (step.form.kind == VALUE_BLOCK);
        last_name = name;
    }
    cursor_fail(cursor);
    return false;
}

/* Two zeros end them. If a third follows, the first may be a value. False if unsure. */
static ALWAYS_INLINE bool pass_attributes_quickly(struct cursor *cursor)
{
    for (struct cursor rest = *cursor; cursor_left(&rest) > LANE_COUNT + 2;) {
        size_t first = lanes_first(lanes_equal(lanes_load(rest.at) | lanes_load(rest.at + 1), 0));
        cursor_skip(&rest, first);
        if (first < LANE_COUNT)
            return cursor_peek(&rest, 2) && cursor_skip(cursor, (size_t)(rest.at - cursor->at) + 2);
    }
    return false;
}

/* At the declaration with this code, or at the end of the table. */
static struct cursor seek_declaration(struct cursor cursor, uint64_t code)
{
    for (struct cursor ahead = cursor; cursor_left(&ahead); cursor = ahead) {
        uint64_t found = cursor_uleb(&ahead);
        if (found == code || found == 0)
            break;
        cursor_uleb(&ahead); /* the tag */
        cursor_u8(&ahead);   /* whether it has children */
        if (pass_attributes_quickly(&ahead))
            continue;
        for (uint64_t name = 1, form = 0; name || form;) {
            name = cursor_uleb(&ahead);
            form = cursor_uleb(&ahead);
            if (form == DW_FORM_implicit_const)
                cursor_sleb(&ahead);
        }
    }
    return cursor;
}

/* Gives the role, and the fields that the walk, or a reference from another entry, will need. */
static ALWAYS_INLINE enum role choose_role(const struct declaration *declaration, uint32_t *wanted)
{
    const uint32_t naming =
        BIT(FIELD_NAME) | BIT(FIELD_LINKAGE_NAME) | BIT(FIELD_ORIGIN) | BIT(FIELD_DECLARATION_LINE);
    const uint32_t placing =
        BIT(FIELD_ORIGIN) | BIT(FIELD_DECLARATION_FILE) | BIT(FIELD_DECLARATION_LINE);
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
        *wanted = naming | EXTENT_FIELDS;
        return declaration->fields & EXTENT_FIELDS ? ROLE_FUNCTION : ROLE_SIGNATURE;
    case DW_TAG_inlined_subroutine:
        *wanted = naming | EXTENT_FIELDS | call;
        return ROLE_INLINED_CALL;
    case DW_TAG_variable:
        *wanted = placing | (declaration->has_location_block ? BIT(FIELD_LOCATION) : 0);
        return declaration->has_location_block ? ROLE_VARIABLE : ROLE_NONE;
    case DW_TAG_member: /* how DWARF 4 declares a static member */
        *wanted = declaration->is_declaration ? placing : 0;
        return ROLE_NONE;
    case DW_TAG_call_site:
    case DW_TAG_GNU_call_site:
        *wanted = 0;
        return ROLE_CALL_SITE;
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

/* There is room for a step for each attribute. Which of them need one cannot be predicted. */
static ALWAYS_INLINE struct recipe
add_recipe(struct abbreviation_table *table, const struct declaration *declaration, uint32_t wanted)
{
    struct step *first = table->steps.items + table->steps.count, *next = first;
    unsigned skip = 0;
    for (size_t i = 0; i < declaration->count; i++) {
        struct step step = declaration->attributes[i];
        unsigned is_wanted = wanted >> step.field & 1;
        unsigned needs_step = is_wanted | (step.form.encoding > ENCODING_LARGEST_FIXED) |
                              (skip + step.form.encoding > UINT8_MAX);
        *next = step;
        next->field &= (uint8_t)-is_wanted;
        next->skip = (uint8_t)skip;
        next += needs_step;
        skip = (skip + step.form.encoding) & (needs_step - 1);
    }
    struct recipe recipe = {(uint32_t)table->steps.count, declaration->fields & wanted,
                            (uint16_t)(next - first), (uint8_t)skip,
                            .is_simple = declaration->largest_encoding <= sizeof(uint64_t)};
    table->steps.count += recipe.step_count;
    return recipe;
}

static ALWAYS_INLINE bool compile(struct abbreviation_table *table,
                                  const struct declaration *declaration)
{
    if (!vector_reserve(&table->steps, 2 * declaration->count) ||
        !vector_reserve(&table->abbreviations, 1))
        return false;
    uint32_t wanted;
    struct abbreviation *made = &table->abbreviations.items[table->abbreviations.count++];
    made->code = declaration->code;
    made->role = (uint8_t)choose_role(declaration, &wanted);
    made->sibling_size = declaration->sibling_size;
    made->has_children = declaration->has_children;
    made->fixed_size = declaration->fixed_size;
    made->whole = add_recipe(table, declaration, wanted);
    bool has_code = made->role == ROLE_FUNCTION || made->role == ROLE_INLINED_CALL;
    made->extent = has_code ? add_recipe(table, declaration, EXTENT_FIELDS) : (struct recipe){0};
    made->skip_step_count =
        declaration->largest_encoding <= ENCODING_LARGEST_FIXED ? 0 : made->whole.step_count;
    return true;
}

static int compare_codes(const void *a, const void *b)
{
    return compare_u64(((const struct abbreviation *)a)->code,
                       ((const struct abbreviation *)b)->code);
}

const char *abbreviations_compile(struct abbreviation_table *table, struct cursor cursor,
                                  struct unit_format format, uint64_t only_code)
{
    struct step attributes[MOST_ATTRIBUTES];
    struct declaration declaration = {.attributes = attributes};
    struct form_table forms = form_table_for(format);
    bool is_sorted = true;
    if (!only_code && (!vector_reserve(&table->abbreviations, USUAL_COUNT) ||
                       !vector_reserve(&table->steps, 2 * (size_t)USUAL_COUNT)))
        return elf_out_of_memory;
    if (only_code)
        cursor = seek_declaration(cursor, only_code);
    while (read_declaration(&declaration, &cursor, &forms)) {
        if (table->abbreviations.count &&
            vector_last(&table->abbreviations)->code >= declaration.code)
            is_sorted = false;
        if (table->steps.count > UINT32_MAX - 2 * MOST_ATTRIBUTES)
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
