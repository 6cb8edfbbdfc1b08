/*
 * Abbreviations (DWARF 5, 7.5.3), compiled into short programs that read entries.
 *
 * Most entries are types and parameters, which we only pass over. So a run of fixed-size
 * attributes that we do not want becomes a single skip, and an entry with nothing else has no
 * steps at all.
 */
#ifndef DWARF_ABBREVIATION_H
#define DWARF_ABBREVIATION_H

#include "symd/base/vector.h"
#include "symd/dwarf/form.h"

/* The attributes that we keep. */
enum field {
    FIELD_UNWANTED,
    FIELD_NAME,
    FIELD_LINKAGE_NAME,
    FIELD_ORIGIN, /* an abstract origin or a specification: where the rest of the entry is */
    FIELD_DECLARATION_FILE,
    FIELD_DECLARATION_LINE,
    FIELD_LOW_PC,
    FIELD_HIGH_PC,
    FIELD_RANGES,
    FIELD_CALL_FILE,
    FIELD_CALL_LINE,
    FIELD_CALL_COLUMN,
    FIELD_DISCRIMINATOR,
    FIELD_LOCATION,
    FIELD_LANGUAGE,
    FIELD_DIRECTORY,
    FIELD_LINE_PROGRAM,
    FIELD_ADDRESS_BASE,
    FIELD_STRING_OFFSETS_BASE,
    FIELD_RANGE_LISTS_BASE,
    FIELD_SPLIT_RANGES_BASE,
    FIELD_SPLIT_NAME,
    FIELD_SPLIT_ID,
    FIELD_COUNT,
};

#define EXTENT_FIELDS (1U << FIELD_LOW_PC | 1U << FIELD_HIGH_PC | 1U << FIELD_RANGES)

/* What an entry is to the walk over a unit, which reads only those from ROLE_FUNCTION on. */
enum role {
    ROLE_NONE,
    ROLE_CALL_SITE,   /* it holds only arguments */
    ROLE_SHARED_UNIT, /* a partial or type unit, which borrows another's line program */
    ROLE_UNIT,
    ROLE_NAMESPACE,
    ROLE_RECORD,    /* a class, structure, union or enumeration */
    ROLE_SIGNATURE, /* a function that is only declared, or only inlined */
    ROLE_FUNCTION,  /* one that has code */
    ROLE_INLINED_CALL,
    ROLE_VARIABLE, /* one that may have a fixed address */
};

struct step {
    uint8_t skip; /* bytes before the value */
    struct form form;
    uint8_t field;
    uint32_t implied;
};

/* How to get past an entry, reading some of its fields. */
struct recipe {
    uint32_t first_step;
    uint32_t fields; /* one bit for each that the steps fill in */
    uint16_t step_count;
    uint8_t last_skip;
    bool is_simple; /* every step reads a number of fixed size */
};

struct abbreviation {
    uint64_t code;
    struct recipe whole;
    struct recipe extent;     /* of a function or a call: only where its code is */
    uint16_t skip_step_count; /* 0 if the size is fixed, else that of `whole` */
    uint16_t fixed_size;
    uint8_t role;
    uint8_t sibling_size; /* if an entry ends by saying where its children do, as GCC's do */
    bool has_children;
};

/* A zeroed table is empty. */
struct abbreviation_table {
    VECTOR(struct abbreviation) abbreviations; /* sorted by code */
    VECTOR(struct step) steps;
};

/*
 * Compiles the table at `cursor`: all of it, or just the abbreviation `only_code` if that is not
 * 0. Returns NULL, or what is wrong.
 */
const char *abbreviations_compile(struct abbreviation_table *table, struct cursor cursor,
                                  struct unit_format format, uint64_t only_code);
void abbreviations_free(struct abbreviation_table *table);

const struct abbreviation *abbreviations_search(const struct abbreviation_table *table,
                                                uint64_t code);

static ALWAYS_INLINE const struct abbreviation *
abbreviations_find(const struct abbreviation_table *table, uint64_t code)
{
    /* Compilers number them from 1. */
    if (code - 1 < table->abbreviations.count && table->abbreviations.items[code - 1].code == code)
        return &table->abbreviations.items[code - 1];
    return abbreviations_search(table, code);
}

struct entry {
    uint64_t offset; /* in .debug_info; for its reader to set */
    uint32_t fields; /* which of the values are set */
    struct value values[FIELD_COUNT];
};

/* Member by member, as it was written a moment ago: one wide load would wait for those stores. */
static ALWAYS_INLINE struct value entry_value(const struct entry *entry, enum field field)
{
    const struct value *value = &entry->values[field];
    if (!(entry->fields >> field & 1))
        return (struct value){.kind = VALUE_ABSENT};
    return (struct value){
        .number = value->number, .block_size = value->block_size, .kind = value->kind};
}

/* `otherwise` if the field is absent or not a constant. */
static inline uint64_t entry_constant(const struct entry *entry, enum field field,
                                      uint64_t otherwise)
{
    struct value value = entry_value(entry, field);
    return value.kind == VALUE_CONSTANT ? value.number : otherwise;
}

/* With one test of the bounds, and no branch on a form. */
static ALWAYS_INLINE void read_simple_steps(struct entry *entry, struct bytes room,
                                            const struct step *step, size_t count)
{
    const uint8_t *at = room.data;
    for (const struct step *end = step + count; step < end; step++) {
        struct cursor word = cursor_over(at + step->skip, sizeof(uint64_t));
        struct value *value = &entry->values[step->field];
        value->number = cursor_any_uint(&word, step->form.encoding) | step->implied;
        value->kind = step->form.kind;
        at = word.at;
    }
}

/* Both start after the entry's code. The recipe is one of the abbreviation's. */
static ALWAYS_INLINE void entry_read(struct entry *entry, struct cursor *cursor,
                                     const struct abbreviation_table *table,
                                     const struct abbreviation *abbreviation,
                                     const struct recipe *recipe, struct unit_format format)
{
    const struct step *steps = &table->steps.items[recipe->first_step];
    entry->fields = recipe->fields;
    if (recipe->is_simple && !cursor->big_endian &&
        cursor_left(cursor) >= abbreviation->fixed_size + sizeof(uint64_t)) {
        read_simple_steps(entry, cursor_bytes(cursor, abbreviation->fixed_size), steps,
                          recipe->step_count);
        return;
    }
    for (const struct step *step = steps; step < steps + recipe->step_count; step++) {
        cursor_skip(cursor, step->skip);
        entry->values[step->field] = form_read(cursor, step->form, format, step->implied);
    }
    cursor_skip(cursor, recipe->last_skip);
}

static ALWAYS_INLINE void entry_skip(struct cursor *cursor, const struct abbreviation_table *table,
                                     const struct abbreviation *abbreviation,
                                     struct unit_format format)
{
    for (uint32_t i = 0; i < abbreviation->skip_step_count; i++) {
        const struct step *step = &table->steps.items[abbreviation->whole.first_step + i];
        cursor_skip(cursor, step->skip);
        form_read(cursor, step->form, format, 0);
    }
    cursor_skip(cursor, abbreviation->skip_step_count ? abbreviation->whole.last_skip
                                                      : abbreviation->fixed_size);
}

/*
 * Jumps over the children of the entry that the cursor has just passed, if that says how far.
 * `unit` is where the header of its unit starts.
 */
static ALWAYS_INLINE bool entry_skip_children(struct cursor *cursor, const uint8_t *unit,
                                              unsigned sibling_size)
{
    if (!sibling_size || cursor->overrun)
        return false;
    struct cursor last = {cursor->at - sibling_size, cursor->at, cursor->big_endian, false};
    uint64_t sibling = cursor_uint(&last, sibling_size);
    uint64_t here = (uint64_t)(cursor->at - unit);
    if (sibling <= here)
        return false;
    cursor_skip(cursor, sibling - here);
    cursor_prefetch(cursor);
    return true;
}

#endif
