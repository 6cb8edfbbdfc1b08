#include "symd/dwarf/outline.h"

#include "symd/base/intervals.h"

/* Each level may read all those below it again. */
enum {
    DEEPEST = 64
};

/* An entry that has children. */
struct outline_node {
    uint64_t offset; /* first, as the key for searching */
    uint64_t end;    /* of its last descendant */
    uint32_t first_child;
    uint32_t child_count; /* of those that have children too; NO_ID until they are listed */
    bool has_name;
};

struct reading {
    const struct unit *unit;
    const struct abbreviation_table *table;
    struct cursor cursor;
};

static uint64_t offset_of(const struct reading *reading)
{
    return reading->unit->end - cursor_left(&reading->cursor);
}

/* NULL for the entry that ends a list of children, and where the unit makes no sense. */
static ALWAYS_INLINE const struct abbreviation *pass_entry(struct reading *reading)
{
    uint64_t code = cursor_uleb(&reading->cursor);
    const struct abbreviation *abbreviation =
        code ? abbreviations_find(reading->table, code) : NULL;
    if (abbreviation)
        entry_skip(&reading->cursor, reading->table, abbreviation, reading->unit->format);
    else if (code)
        cursor_fail(&reading->cursor);
    return abbreviation;
}

static void pass_descendants(struct reading *reading, const struct abbreviation *entry)
{
    for (size_t depth = 0; !reading->cursor.overrun; entry = pass_entry(reading)) {
        if (!entry)
            depth--;
        else if (entry->has_children &&
                 !entry_skip_children(&reading->cursor, unit_start(reading->unit),
                                      entry->sibling_size))
            depth++;
        if (depth == 0)
            return;
    }
}

static bool add_node(struct outline *outline, uint64_t offset, uint64_t end, enum role role)
{
    bool has_name = role >= ROLE_NAMESPACE && role <= ROLE_FUNCTION;
    outline->out_of_memory |=
        outline->nodes.count >= NO_ID ||
        !vector_push(&outline->nodes, (struct outline_node){offset, end, 0, NO_ID, has_name});
    return !outline->out_of_memory;
}

static void list_children(struct outline *outline, struct reading reading, uint32_t node)
{
    size_t first = outline->nodes.count;
    reading.cursor = unit_cursor(reading.unit, outline->nodes.items[node].offset);
    pass_entry(&reading);
    for (;;) {
        uint64_t offset = offset_of(&reading);
        const struct abbreviation *child = pass_entry(&reading);
        if (!child)
            break;
        if (!child->has_children)
            continue;
        pass_descendants(&reading, child);
        if (!add_node(outline, offset, offset_of(&reading), child->role))
            break;
    }
    outline->nodes.items[node].first_child = (uint32_t)first;
    outline->nodes.items[node].child_count = (uint32_t)(outline->nodes.count - first);
}

static uint32_t root_of(struct outline *outline, const struct unit *unit)
{
    uint32_t *root = id_map_slot(&outline->roots_by_unit, (uintptr_t)unit);
    if (root && *root == NO_ID && add_node(outline, unit->root_offset, unit->end, ROLE_UNIT))
        *root = (uint32_t)outline->nodes.count - 1;
    outline->out_of_memory |= !root;
    return root ? *root : NO_ID;
}

uint64_t outline_scope_around(struct outline *outline, const struct unit *unit,
                              const struct abbreviation_table *abbreviations, uint64_t offset)
{
    uint64_t scope = NO_OFFSET;
    uint32_t node = root_of(outline, unit);
    for (unsigned depth = 0; node != NO_ID && depth < DEEPEST; depth++) {
        if (outline->nodes.items[node].child_count == NO_ID)
            list_children(outline, (struct reading){.unit = unit, .table = abbreviations}, node);
        const struct outline_node *parent = &outline->nodes.items[node];
        const struct outline_node *children = outline->nodes.items + parent->first_child;
        size_t passed = count_up_to(children, parent->child_count, sizeof *children, offset - 1);
        if (!passed || offset >= children[passed - 1].end)
            return scope;
        scope = children[passed - 1].has_name ? children[passed - 1].offset : scope;
        node = parent->first_child + (uint32_t)passed - 1;
    }
    return NO_OFFSET;
}

void outline_free(struct outline *outline)
{
    vector_free(&outline->nodes);
    id_map_free(&outline->roots_by_unit);
}
