#include "symd/dwarf/walk.h"

#include "symd/base/prefetch.h"

#include <dwarf.h>

/* The processor's own prefetcher stops at the end of each page. */
enum {
    READ_AHEAD = 2048
};

/* What assemblers add to align the end of a unit. */
enum {
    LONGEST_ALIGNMENT = 16
};

static ALWAYS_INLINE bool is_sought(const struct walk *walk, enum role role, bool is_in_scope)
{
    return role == ROLE_FUNCTION || (role == ROLE_INLINED_CALL && is_in_scope) ||
           (role == ROLE_VARIABLE && walk->aim == WALK_FOR_ALL);
}

/*
 * Only in C is a type sure to hold no code, and a function seldom holds another. Elsewhere, the
 * types that have methods defined inside them are mostly lambdas, which have no name.
 */
static ALWAYS_INLINE bool may_jump(const struct walk *walk, const struct abbreviation *abbreviation,
                                   bool is_in_scope)
{
    bool may_miss = walk->aim == WALK_FOR_FEW;
    if (abbreviation->role == ROLE_RECORD)
        return walk->is_c || (may_miss && abbreviation->whole.fields >> FIELD_NAME & 1);
    return walk->is_c && may_miss && !is_in_scope && abbreviation->role != ROLE_UNIT;
}

static struct shortcut shortcut_past(const struct abbreviation_table *table,
                                     const struct abbreviation *abbreviation)
{
    struct shortcut shortcut = {.depth_change = (int8_t)abbreviation->has_children};
    size_t size = 1U + (abbreviation->skip_step_count ? 0 : abbreviation->fixed_size);
    for (size_t i = 0; i < abbreviation->skip_step_count; i++) {
        const struct step *step = &table->steps.items[abbreviation->whole.first_step + i];
        uint8_t encoding = step->form.encoding;
        size += step->skip;
        if (encoding <= ENCODING_LARGEST_FIXED) {
            size += encoding;
            continue;
        }
        shortcut.has_block = encoding == ENCODING_BLOCK || encoding == ENCODING_BLOCK1;
        bool is_number = encoding == ENCODING_ULEB || encoding == ENCODING_SLEB;
        if (shortcut.varying_offset || !(is_number || shortcut.has_block))
            return (struct shortcut){0};
        shortcut.varying_offset = (uint8_t)size++;
    }
    size += abbreviation->skip_step_count ? abbreviation->whole.last_skip : 0;
    shortcut.size = size <= INT8_MAX ? (uint8_t)size : 0;
    return shortcut;
}

static void list_shortcuts(struct walk *walk)
{
    memset(walk->shortcuts, 0, sizeof walk->shortcuts);
    walk->shortcuts[false][0] = walk->shortcuts[true][0] =
        (struct shortcut){.size = 1, .depth_change = -1};
    vector_each(abbreviation, &walk->table->abbreviations) {
        if (abbreviation->code > INT8_MAX)
            break;
        struct shortcut shortcut = shortcut_past(walk->table, abbreviation);
        for (int is_in_scope = false; is_in_scope <= true; is_in_scope++) {
            shortcut.sibling_size =
                may_jump(walk, abbreviation, is_in_scope) ? abbreviation->sibling_size : 0;
            if (!is_sought(walk, abbreviation->role, is_in_scope))
                walk->shortcuts[is_in_scope][abbreviation->code] = shortcut;
        }
    }
}

void walk_start(struct walk *walk, const struct unit *unit, const struct abbreviation_table *table,
                enum walk_aim aim)
{
    walk->unit = unit;
    walk->table = table;
    walk->aim = aim;
    walk->is_c = unit->language == DW_LANG_C89 || unit->language == DW_LANG_C ||
                 unit->language == DW_LANG_C99 || unit->language == DW_LANG_C11 ||
                 unit->language == LANGUAGE_C_17;
    list_shortcuts(walk);
    memset(&walk->open, 0, sizeof walk->open);
    walk->problem = NULL;

    walk->cursor = unit_cursor(unit, unit->root_offset);
    uint64_t code = cursor_uleb(&walk->cursor);
    walk->last = abbreviations_find(table, code);
    if (walk->last)
        entry_skip(&walk->cursor, table, walk->last, unit->format);
    else if (code)
        walk->problem = "an entry has an unknown abbreviation";
    walk->depth = walk->last && walk->last->has_children;
}

/*
 * The hottest loop of decoding. Whether an entry opens or closes a level cannot be predicted, so
 * this only counts, and gives the least depth that it came to. Keeping away from the unit's end
 * lets the compiler drop most tests of the bounds.
 */
static ALWAYS_INLINE int64_t take_shortcuts(struct cursor *cursor, int64_t *depth,
                                            const struct shortcut *shortcuts, const uint8_t *unit)
{
    int64_t least = *depth;
    while (*depth > 0 && cursor_left(cursor) > UINT8_MAX) {
        struct shortcut shortcut = shortcuts[cursor_peek(cursor, 0)];
        prefetch_at(cursor->at, READ_AHEAD);
        uint8_t varying = cursor_peek(cursor, shortcut.varying_offset);
        if (!shortcut.size || varying > INT8_MAX)
            break;
        cursor_skip(cursor, shortcut.size);
        if (unlikely(shortcut.has_block))
            cursor_skip(cursor, varying);
        if (entry_skip_children(cursor, unit, shortcut.sibling_size))
            continue;
        *depth += shortcut.depth_change;
        least = *depth < least ? *depth : least;
    }
    return least;
}

/* Closes the scopes that lie deeper, and gives the innermost of the rest. */
static ALWAYS_INLINE uint32_t scope_at(struct walk *walk, int64_t depth)
{
    while (walk->open.count && vector_last(&walk->open)->depth > depth)
        walk->open.count--;
    return walk->open.count ? vector_last(&walk->open)->id : NO_ID;
}

/* A block that was wiped does not stop where a unit does. */
static bool zeros_go_on(const struct unit *unit)
{
    struct cursor next = sections_cursor(unit->sections, SECTION_INFO, unit->end);
    struct bytes image = unit->sections->elf->image;
    if (!cursor_left(&next))
        next = cursor_at(image, (uintptr_t)next.at - (uintptr_t)image.data, false);
    return cursor_u32(&next) == 0 && !next.overrun;
}

/* Incremental compilers leave room for a unit to grow, and Zig for the section too. */
static bool is_padding(const struct unit *unit, struct cursor cursor)
{
    if (cursor_left(&cursor) > LONGEST_ALIGNMENT && unit->language != LANGUAGE_ZIG &&
        zeros_go_on(unit))
        return false;
    while (cursor_left(&cursor))
        if (cursor_u8(&cursor))
            return false;
    return true;
}

static const char *check_end(const struct unit *unit, struct cursor cursor, int64_t depth)
{
    /* Some producers leave out the terminator of the root's children. */
    if (cursor.overrun || depth > 1)
        return "its entries run past its end";
    return is_padding(unit, cursor) ? NULL : "its entries stop before its end";
}

enum role walk_next(struct walk *walk, struct entry *entry, uint32_t *scope)
{
    const struct unit *unit = walk->unit;
    const uint8_t *start = unit_start(unit);
    struct cursor cursor = walk->cursor;
    int64_t depth = walk->depth;
    uint32_t current = scope_at(walk, depth);
    while (!walk->problem) {
        int64_t least = take_shortcuts(&cursor, &depth, walk->shortcuts[current != NO_ID], start);
        current = scope_at(walk, least);
        if (depth == 0 || !cursor_left(&cursor)) {
            walk->problem = check_end(unit, cursor, depth);
            break;
        }
        uint64_t offset = unit->end - cursor_left(&cursor);
        uint64_t code = cursor_uleb(&cursor);
        const struct abbreviation *abbreviation = abbreviations_find(walk->table, code);
        if (code == 0) {
            current = scope_at(walk, --depth);
        } else if (unlikely(!abbreviation)) {
            walk->problem = "an entry has an unknown abbreviation";
        } else if (is_sought(walk, abbreviation->role, current != NO_ID)) {
            entry->offset = offset;
            entry_read(entry, &cursor, walk->table, abbreviation,
                       walk->aim == WALK_FOR_ALL ? &abbreviation->whole : &abbreviation->extent,
                       unit->format);
            walk->cursor = cursor;
            walk->depth = depth + abbreviation->has_children;
            walk->last = abbreviation;
            *scope = current;
            return abbreviation->role;
        } else {
            entry_skip(&cursor, walk->table, abbreviation, unit->format);
            if (!abbreviation->sibling_size || !may_jump(walk, abbreviation, current != NO_ID) ||
                !entry_skip_children(&cursor, start, abbreviation->sibling_size))
                depth += abbreviation->has_children;
        }
    }
    return ROLE_NONE;
}

void walk_enter(struct walk *walk, uint32_t scope)
{
    if (!walk->last->has_children)
        return;
    if (scope == NO_ID && may_jump(walk, walk->last, false) &&
        entry_skip_children(&walk->cursor, unit_start(walk->unit), walk->last->sibling_size))
        walk->depth--;
    else if (!vector_push(&walk->open, (struct open_scope){walk->depth, scope}))
        walk->problem = elf_out_of_memory;
}

void walk_free(struct walk *walk)
{
    vector_free(&walk->open);
}
