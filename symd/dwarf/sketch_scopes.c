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

/* The spots from `first` up to `end`. */
struct stretch {
    size_t first, end;
};

/*
 * Until a function is done, the scope and the function of each spot that it holds are members, and
 * so is the mark of each member: its function, or NO_ID if that holds no spot.
 */
struct sketcher {
    struct decoding *decoding;
    struct spot *spots;
    size_t count;
    uint64_t visits_left;
    struct walk walk;
    interval_list ranges; /* their values are members */
    id_vector held;       /* the spots of this function, and of those within it */
    struct stretch hull;  /* of those */
    id_vector scopes;     /* by member; NO_ID until it is made */
    id_vector unmade;
    keyed_list gaps; /* the addresses and numbers of the spots that no function was found for */
};

static void sketcher_free(struct sketcher *sketcher)
{
    walk_free(&sketcher->walk);
    vector_free(&sketcher->ranges);
    vector_free(&sketcher->held);
    vector_free(&sketcher->scopes);
    vector_free(&sketcher->unmade);
    vector_free(&sketcher->gaps);
}

static ALWAYS_INLINE bool add_ranges(struct sketcher *sketcher, const struct entry *entry,
                                     struct interval tag)
{
    struct decoding *decoding = sketcher->decoding;
    return decoding_check(
        decoding,
        ranges_of_entry(decoding->own.unit, entry, decoding->host->layout, tag, &sketcher->ranges));
}

static ALWAYS_INLINE size_t spot_from(const struct sketcher *sketcher, struct stretch among,
                                      uint64_t address)
{
    return among.first +
           spots_before(sketcher->spots + among.first, among.end - among.first, address);
}

static ALWAYS_INLINE bool may_visit(struct sketcher *sketcher)
{
    return decoding_check(sketcher->decoding, sketcher->visits_left-- ? NULL : unfit_for_sketch);
}

/* The first function to hold an address keeps it. Gives whether this one holds any. */
static bool visit_function(struct sketcher *sketcher, const struct entry *entry, uint32_t member)
{
    size_t first_range = sketcher->ranges.count, held = sketcher->held.count;
    if (!add_ranges(sketcher, entry, (struct interval){0}))
        return false;
    if (sketcher->ranges.count - first_range > MOST_RANGES_SEARCHED)
        decoding_check(sketcher->decoding, unfit_for_sketch);
    while (sketcher->ranges.count > first_range) {
        struct interval range = sketcher->ranges.items[--sketcher->ranges.count];
        for (size_t i = spot_from(sketcher, (struct stretch){0, sketcher->count}, range.start);
             i < sketcher->count && sketcher->spots[i].address < range.end && may_visit(sketcher);
             i++) {
            if (sketcher->spots[i].scope != NO_ID)
                continue;
            sketcher->spots[i].scope = sketcher->spots[i].function = member;
            sketcher->hull.first = min_u64(sketcher->hull.first, i);
            sketcher->hull.end = max_u64(sketcher->hull.end, i + 1);
            decoding_check_memory(sketcher->decoding, vector_push(&sketcher->held, (uint32_t)i));
        }
    }
    return sketcher->held.count > held;
}

/* Gathers the ranges of the calls, each with its function for a rank. */
static void visit_members(struct sketcher *sketcher)
{
    struct walk *walk = &sketcher->walk;
    struct member *members = walk->members.items;
    for (uint32_t i = 1; i < walk->members.count && !sketcher->decoding->problem; i++) {
        struct entry entry;
        const struct abbreviation *kind = walk_read(walk, members[i].offset, &entry);
        members[i].mark = members[members[i].parent].mark;
        if (unlikely(kind && kind->role == ROLE_FUNCTION)) {
            members[i].parent = NO_ID;
            members[i].mark = visit_function(sketcher, &entry, i) ? i : NO_ID;
        } else if (members[i].mark != NO_ID) {
            add_ranges(sketcher, &entry, (struct interval){.rank = members[i].mark, .value = i});
        }
    }
}

/* Searches that wait for no branch overlap. Each range that is left starts at its first spot. */
static void keep_ranges_with_spots(struct sketcher *sketcher)
{
    struct stretch hull = sketcher->hull;
    const struct spot *spots = sketcher->spots;
    struct interval *kept = sketcher->ranges.items;
    hull.end--;
    vector_each(range, &sketcher->ranges) {
        size_t first = spot_from(sketcher, hull, range->start);
        bool holds_one = spots[first].address - range->start < range->end - range->start;
        *kept = (struct interval){first, range->end, range->rank, range->value};
        kept += holds_one;
    }
    sketcher->ranges.count = (size_t)(kept - sketcher->ranges.items);
}

/* Within a function, the last call to hold an address keeps it. */
static void place_spots(struct sketcher *sketcher)
{
    struct spot *spots = sketcher->spots;
    if (sketcher->ranges.count)
        keep_ranges_with_spots(sketcher);
    vector_each(range, &sketcher->ranges)
        for (size_t i = range->start;
             i < sketcher->hull.end && spots[i].address < range->end && may_visit(sketcher); i++)
            if (spots[i].function == range->rank)
                spots[i].scope = range->value;
}

/* Makes its callers first. */
static uint32_t scope_of_member(struct sketcher *sketcher, uint32_t id)
{
    struct decoding *decoding = sketcher->decoding;
    const struct member *members = sketcher->walk.members.items;
    uint32_t *scopes = sketcher->scopes.items;
    for (uint32_t next = id; next != NO_ID && scopes[next] == NO_ID; next = members[next].parent)
        decoding_check_memory(decoding, vector_push(&sketcher->unmade, next));
    while (sketcher->unmade.count && !decoding->problem) {
        uint32_t next = sketcher->unmade.items[--sketcher->unmade.count];
        uint32_t parent = members[next].parent;
        struct entry entry;
        entry_read_at(&entry, decoding->own.unit, decoding->own.abbreviations,
                      members[next].offset);
        scopes[next] = decode_scope(decoding, &entry, parent == NO_ID ? NO_ID : scopes[parent]);
    }
    return scopes[id];
}

/* Finishes the spots of a function, while its entries are in the processor's cache. */
static void sketch_function(struct sketcher *sketcher)
{
    struct decoding *decoding = sketcher->decoding;
    struct walk *walk = &sketcher->walk;
    walk_list_members(walk);
    if (!decoding_check(decoding, walk->problem) ||
        !decoding_check_memory(decoding, vector_reserve(&sketcher->scopes, walk->members.count)))
        return;
    visit_members(sketcher);
    place_spots(sketcher);
    memset(sketcher->scopes.items, 0xff, walk->members.count * sizeof(uint32_t));
    for (size_t i = 0; i < sketcher->held.count && !decoding->problem; i++) {
        struct spot *spot = &sketcher->spots[sketcher->held.items[i]];
        spot->scope = scope_of_member(sketcher, spot->scope);
        spot->function = NO_ID;
    }
}

/* Gives up on each address of the entry's that was taken to be in no function. */
static void claim_gaps(struct sketcher *sketcher, const struct entry *entry)
{
    sketcher->ranges.count = 0;
    if (!add_ranges(sketcher, entry, (struct interval){0}))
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
    while (!decoding->problem && walk_next(&walk, &entry)) {
        walk_list_members(&walk);
        vector_each(member, &walk.members) {
            walk_read(&walk, member->offset, &entry);
            claim_gaps(sketcher, &entry);
        }
    }
    decoding_check(decoding, walk.problem);
}

void sketch_scopes(struct decoding *decoding)
{
    CLEANUP(sketcher_free)
    struct sketcher sketcher = {.decoding = decoding,
                                .spots = decoding->code->spots,
                                .count = decoding->code->spot_count,
                                .visits_left = (decoding->code->spot_count + 1) * USUAL_DEPTH};
    struct walk *walk = &sketcher.walk;
    walk_start(walk, decoding->own.unit, decoding->own.abbreviations, WALK_FOR_FEW);
    struct entry entry;
    while (!decoding->problem && walk_next(walk, &entry)) {
        sketcher.ranges.count = sketcher.held.count = 0;
        sketcher.hull = (struct stretch){sketcher.count, 0};
        if (visit_function(&sketcher, &entry, 0))
            sketch_function(&sketcher);
        else
            walk_pass_members(walk);
    }
    decoding_check(decoding, walk->problem);
    confirm_gaps(&sketcher);
}
