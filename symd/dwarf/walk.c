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

static const char unknown_abbreviation[] = "an entry has an unknown abbreviation";

static ALWAYS_INLINE bool is_sought(const struct walk *walk, enum role role, bool is_inside)
{
    return role == ROLE_FUNCTION || (role == ROLE_INLINED_CALL && is_inside) ||
           (role == ROLE_VARIABLE && walk->aim == WALK_FOR_ALL);
}

/*
 * Only in C is a type sure to hold no code, and a function seldom holds another. Elsewhere, the
 * types that have methods defined inside them are mostly lambdas, which have no name.
 */
static ALWAYS_INLINE bool may_jump(const struct walk *walk, const struct abbreviation *abbreviation,
                                   bool is_inside)
{
    bool may_miss = walk->aim == WALK_FOR_FEW;
    if (abbreviation->role == ROLE_CALL_SITE)
        return may_miss;
    if (abbreviation->role == ROLE_RECORD)
        return walk->is_c || (may_miss && abbreviation->whole.fields >> FIELD_NAME & 1);
    return walk->is_c && may_miss && !is_inside && abbreviation->role != ROLE_UNIT &&
           abbreviation->role != ROLE_FUNCTION;
}

static struct shortcut shortcut_past(const struct abbreviation_table *table,
                                     const struct abbreviation *abbreviation)
{
    struct shortcut shortcut = {0};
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
        shortcut.depth_change = (int8_t)abbreviation->has_children;
        for (int is_inside = false; is_inside <= true; is_inside++) {
            shortcut.is_sought = is_sought(walk, abbreviation->role, is_inside);
            shortcut.jumps = abbreviation->sibling_size == sizeof(uint32_t) &&
                             may_jump(walk, abbreviation, is_inside);
            walk->shortcuts[is_inside][abbreviation->code] = shortcut;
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
    memset(&walk->members, 0, sizeof walk->members);
    walk->parents = (id_vector){0};
    walk->problem = NULL;

    walk->cursor = unit_cursor(unit, unit->root_offset);
    uint64_t code = cursor_uleb(&walk->cursor);
    walk->last = abbreviations_find(table, code);
    if (walk->last)
        entry_skip(&walk->cursor, table, walk->last, unit->format);
    else if (code)
        walk->problem = unknown_abbreviation;
    walk->depth = walk->last && walk->last->has_children;
}

/* With the walk's own cursor and depth. Gives whether the entry is sought. */
__attribute__((noinline)) static bool pass_slowly(struct walk *walk, bool is_inside)
{
    struct cursor *cursor = &walk->cursor;
    uint64_t code = cursor_uleb(cursor);
    const struct abbreviation *abbreviation = abbreviations_find(walk->table, code);
    if (code == 0) {
        walk->depth--;
        return false;
    }
    if (!abbreviation) {
        walk->problem = unknown_abbreviation;
        cursor_fail(cursor);
        return false;
    }
    entry_skip(cursor, walk->table, abbreviation, walk->unit->format);
    if (!may_jump(walk, abbreviation, is_inside) ||
        !entry_skip_children(cursor, unit_start(walk->unit), abbreviation->sibling_size))
        walk->depth += abbreviation->has_children;
    return is_sought(walk, abbreviation->role, is_inside);
}

/*
 * The hottest code of decoding. Whether an entry opens or closes a level cannot be predicted, so
 * this only counts. Keeping away from the unit's end lets the compiler drop most tests of the
 * bounds. Gives whether the entry is sought.
 */
static ALWAYS_INLINE bool pass_entry(struct walk *walk, struct cursor *cursor, int64_t *depth,
                                     const uint8_t *unit, bool is_inside)
{
    if (!unlikely(cursor_left(cursor) <= UINT8_MAX)) {
        const struct shortcut *shortcut = &walk->shortcuts[is_inside][cursor_peek(cursor, 0)];
        uint8_t varying = cursor_peek(cursor, shortcut->varying_offset);
        prefetch_at(cursor->at, READ_AHEAD);
        if (!unlikely(!shortcut->size || varying > INT8_MAX)) {
            cursor_skip(cursor, shortcut->size);
            if (unlikely(shortcut->has_block))
                cursor_skip(cursor, varying);
            if (!shortcut->jumps || !entry_skip_children(cursor, unit, sizeof(uint32_t)))
                *depth += shortcut->depth_change;
            return shortcut->is_sought;
        }
    }
    walk->cursor.at = cursor->at;
    walk->depth = *depth;
    bool is_sought = pass_slowly(walk, is_inside);
    cursor->at = walk->cursor.at;
    cursor->overrun = walk->cursor.overrun;
    *depth = walk->depth;
    return is_sought;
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

enum role walk_next(struct walk *walk, struct entry *entry)
{
    const uint8_t *start = unit_start(walk->unit), *sought = NULL;
    struct cursor cursor = walk->cursor;
    int64_t depth = walk->problem ? 0 : walk->depth;
    while (!sought && depth > 0 && cursor_left(&cursor)) {
        const uint8_t *here = cursor.at;
        if (pass_entry(walk, &cursor, &depth, start, false))
            sought = here;
    }
    walk->cursor = cursor;
    walk->depth = depth;
    if (sought && !cursor.overrun) {
        walk->last_offset = walk->unit->offset + (uint64_t)(sought - start);
        walk->last = walk_read(walk, walk->last_offset, entry);
        if (walk->last)
            return walk->last->role;
    }
    walk->problem = walk->problem ?: check_end(walk->unit, cursor, depth);
    return ROLE_NONE;
}

/* Every entry is written down, and stays if it is sought: that cannot be predicted either. */
void walk_list_members(struct walk *walk)
{
    const size_t step_count = 256;
    const uint8_t *start = unit_start(walk->unit);
    struct cursor cursor = walk->cursor;
    int64_t depth = walk->last->has_children, outer_depth = walk->depth - depth;
    uint64_t base = walk->unit->offset;
    walk->members.count = 0;
    bool has_room = vector_push(&walk->members, {walk->last_offset, NO_ID, 0});
    while (depth > 0 && cursor_left(&cursor)) {
        has_room = has_room && walk->members.count < NO_ID - step_count &&
                   vector_reserve(&walk->members, step_count) &&
                   vector_reserve(&walk->parents, (size_t)depth + 1 + step_count);
        if (!has_room)
            break;
        struct member *members = walk->members.items;
        uint32_t *parents = walk->parents.items, count = (uint32_t)walk->members.count;
        parents[1] = 0;
        for (size_t step = 0; step < step_count && depth > 0 && cursor_left(&cursor); step++) {
            uint32_t *level = &parents[depth], parent = *level;
            members[count].offset = base + (uint64_t)(cursor.at - start);
            members[count].parent = parent;
            bool is_member = pass_entry(walk, &cursor, &depth, start, true);
            level[1] = parent ^ ((parent ^ count) & -(uint32_t)is_member);
            count += is_member;
        }
        walk->members.count = count;
    }
    walk->problem = has_room ? walk->problem : elf_out_of_memory;
    walk->cursor = cursor;
    walk->depth = outer_depth + depth;
    if (cursor.overrun && !walk->problem)
        walk->problem = check_end(walk->unit, cursor, walk->depth);
    if (walk->problem)
        walk->members.count = 0;
}

void walk_pass_members(struct walk *walk)
{
    if (walk->is_c && walk->aim == WALK_FOR_FEW &&
        entry_skip_children(&walk->cursor, unit_start(walk->unit), walk->last->sibling_size))
        walk->depth--;
}

void walk_free(struct walk *walk)
{
    vector_free(&walk->members);
    vector_free(&walk->parents);
}
