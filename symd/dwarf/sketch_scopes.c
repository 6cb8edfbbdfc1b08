/*
 * The scopes of a few addresses. Only the functions that hold one have their calls looked at, and
 * only the calls that hold one have their names read. This picks what scopes.c would.
 */
#include "symd/base/sort.h"
#include "symd/dwarf/decoding.h"
#include "symd/dwarf/ranges.h"
#include "symd/dwarf/walk.h"

/* Each address is in a few calls. A unit in which it is in many more is cheaper to decode whole. */
enum {
    USUAL_DEPTH = 64
};

/* A scope that may turn out to be needed. */
struct draft {
    uint64_t offset;
    uint32_t caller;
    uint32_t function; /* the outermost draft */
    uint32_t scope;    /* NO_ID until it is made */
};

struct sketcher {
    struct decoding *decoding;
    struct spot *spots;
    size_t count;
    size_t first, end; /* the spots that the open functions hold lie between these */
    uint64_t visits_left;
    interval_list ranges;
    VECTOR(struct draft) drafts;
    VECTOR(uint32_t) unmade;
    keyed_list gaps; /* the addresses and numbers of the spots that no function was found for */
};

static bool read_ranges(struct sketcher *sketcher, const struct entry *entry)
{
    struct decoding *decoding = sketcher->decoding;
    struct extent extent = entry_extent(entry);
    sketcher->ranges.count = 0;
    return decoding_check(decoding, ranges_read(decoding->own.unit, &extent, decoding->host->layout,
                                                (struct interval){0}, &sketcher->ranges));
}

/* The first of the spots from `first` up to `end` that is at the address or after it. */
static ALWAYS_INLINE size_t spot_from(const struct sketcher *sketcher, size_t first, size_t end,
                                      uint64_t address)
{
    return first + spots_before(sketcher->spots + first, end - first, address);
}

static ALWAYS_INLINE bool may_visit(struct sketcher *sketcher)
{
    return decoding_check(sketcher->decoding, sketcher->visits_left-- ? NULL : unfit_for_sketch);
}

static uint32_t add_draft(struct sketcher *sketcher, const struct entry *entry, uint32_t caller,
                          uint32_t function)
{
    bool had_room = sketcher->drafts.count < NO_SCOPE &&
                    vector_push(&sketcher->drafts, {entry->offset, caller, function, NO_ID});
    return decoding_check_memory(sketcher->decoding, had_room)
               ? (uint32_t)sketcher->drafts.count - 1
               : NO_ID;
}

/* The first function to hold an address keeps it. */
static uint32_t visit_function(struct sketcher *sketcher, const struct entry *entry, bool is_nested)
{
    uint32_t id = (uint32_t)sketcher->drafts.count;
    if (!is_nested) {
        sketcher->first = sketcher->count;
        sketcher->end = 0;
    }
    bool holds_one = false;
    if (!read_ranges(sketcher, entry))
        return NO_ID;
    if (sketcher->ranges.count > MOST_RANGES_SEARCHED)
        decoding_check(sketcher->decoding, unfit_for_sketch);
    vector_each(range, &sketcher->ranges) {
        for (size_t i = spot_from(sketcher, 0, sketcher->count, range->start);
             i < sketcher->count && sketcher->spots[i].address < range->end && may_visit(sketcher);
             i++) {
            if (sketcher->spots[i].scope != NO_ID)
                continue;
            sketcher->spots[i].scope = sketcher->spots[i].function = id;
            sketcher->first = min_u64(sketcher->first, i);
            sketcher->end = max_u64(sketcher->end, i + 1);
            holds_one = true;
        }
    }
    return holds_one ? add_draft(sketcher, entry, NO_ID, id) : NO_ID;
}

/* Within a function, the last call to hold an address keeps it. */
static uint32_t visit_inlined_call(struct sketcher *sketcher, const struct entry *entry,
                                   uint32_t caller)
{
    uint32_t id = (uint32_t)sketcher->drafts.count;
    if (caller >= id || !read_ranges(sketcher, entry))
        return NO_ID;
    uint32_t function = sketcher->drafts.items[caller].function;
    vector_each(range, &sketcher->ranges)
        for (size_t i = spot_from(sketcher, sketcher->first, sketcher->end, range->start);
             i < sketcher->end && sketcher->spots[i].address < range->end && may_visit(sketcher);
             i++)
            if (sketcher->spots[i].function == function)
                sketcher->spots[i].scope = id;
    return add_draft(sketcher, entry, caller, function);
}

static void make_scope(struct sketcher *sketcher, struct draft *draft)
{
    struct decoding *decoding = sketcher->decoding;
    const struct open_unit *own = &decoding->own;
    struct entry entry;
    entry_read_at(&entry, own->unit, own->abbreviations, draft->offset);
    uint32_t caller = draft->caller == NO_ID ? NO_ID : sketcher->drafts.items[draft->caller].scope;
    draft->scope = decode_scope(decoding, &entry, caller);
}

/* Makes its callers first. */
static uint32_t scope_of_draft(struct sketcher *sketcher, uint32_t id)
{
    struct draft *drafts = sketcher->drafts.items;
    for (uint32_t next = id; next != NO_ID && drafts[next].scope == NO_ID;
         next = drafts[next].caller)
        decoding_check_memory(sketcher->decoding, vector_push(&sketcher->unmade, next));
    while (sketcher->unmade.count && !sketcher->decoding->problem)
        make_scope(sketcher, &drafts[sketcher->unmade.items[--sketcher->unmade.count]]);
    return drafts[id].scope;
}

/* Gives up on each address of the entry's that was taken to be in no function. */
static void claim_gaps(struct sketcher *sketcher, const struct entry *entry)
{
    if (!read_ranges(sketcher, entry))
        return;
    vector_each(range, &sketcher->ranges)
        for (size_t i = count_up_to(sketcher->gaps.items, sketcher->gaps.count,
                                    sizeof(struct keyed), range->end - 1);
             i-- && sketcher->gaps.items[i].key >= range->start && may_visit(sketcher);)
            sketcher->spots[sketcher->gaps.items[i].value].scope = NO_ID;
}

/*
 * Thunks and assembly are in no function. To be sure of that takes a look at every function and
 * call, but no name.
 */
static void confirm_gaps(struct sketcher *sketcher)
{
    struct decoding *decoding = sketcher->decoding;
    for (size_t i = 0; i < sketcher->count; i++)
        if (sketcher->spots[i].scope == NO_ID &&
            decoding_check_memory(decoding,
                                  vector_push(&sketcher->gaps, {sketcher->spots[i].address, i})))
            sketcher->spots[i].scope = NO_SCOPE;
    if (!sketcher->gaps.count)
        return;
    CLEANUP(walk_free) struct walk walk;
    walk_start(&walk, decoding->own.unit, decoding->own.abbreviations, WALK_FOR_CODE);
    struct entry entry;
    while (!decoding->problem && walk_next(&walk, &entry, &(uint32_t){0})) {
        claim_gaps(sketcher, &entry);
        walk_enter(&walk, 0);
    }
    decoding_check(decoding, walk.problem);
}

void sketch_scopes(struct decoding *decoding)
{
    struct sketcher sketcher = {.decoding = decoding,
                                .spots = decoding->code->spots,
                                .count = decoding->code->spot_count,
                                .visits_left = (decoding->code->spot_count + 1) * USUAL_DEPTH};
    CLEANUP(walk_free) struct walk walk;
    walk_start(&walk, decoding->own.unit, decoding->own.abbreviations, WALK_FOR_FEW);
    struct entry entry;
    uint32_t caller;
    for (enum role role; !decoding->problem && (role = walk_next(&walk, &entry, &caller));)
        walk_enter(&walk, role == ROLE_FUNCTION
                              ? visit_function(&sketcher, &entry, walk.open.count != 0)
                              : visit_inlined_call(&sketcher, &entry, caller));
    decoding_check(decoding, walk.problem);
    for (size_t i = 0; i < sketcher.count && !decoding->problem; i++)
        if (sketcher.spots[i].scope < sketcher.drafts.count)
            sketcher.spots[i].scope = scope_of_draft(&sketcher, sketcher.spots[i].scope);
    confirm_gaps(&sketcher);
    vector_free(&sketcher.gaps);
    vector_free(&sketcher.ranges);
    vector_free(&sketcher.drafts);
    vector_free(&sketcher.unmade);
}
