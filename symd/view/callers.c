#include "symd/view/callers.h"

#include "symd/view/derived.h"
#include "symd/view/frames.h"

enum {
    DEEPEST = 2,
    SMALLEST_PART = 10, /* a caller's caller is listed if it has a tenth of the function */
};

struct entry {
    struct call call;
    uint32_t parent; /* NO_ID at depth 0 */
    uint32_t last_sample;
};

struct ledger {
    const struct profile *profile;
    struct interner keys;
    VECTOR(struct entry) entries;
};

struct finder {
    const struct profile *profile;
    const struct view *view;
    struct ledger callers, callees;
    call_path path;
    uint32_t sample;
    struct amount amount;
    bool failed;
};

static void finder_free(struct finder *finder)
{
    interner_free(&finder->callers.keys);
    interner_free(&finder->callees.keys);
    vector_free(&finder->callers.entries);
    vector_free(&finder->callees.entries);
    vector_free(&finder->path);
}

void neighbours_free(struct neighbours *neighbours)
{
    vector_free(&neighbours->callers);
    vector_free(&neighbours->callees);
}

static const struct profile_frame *frame_or_none(const struct finder *finder, uint32_t id)
{
    static const struct profile_frame none;
    return id == NO_ID ? &none : profile_frame(finder->profile, id);
}

/* Returns the entry. Recursion counts once in each. */
static uint32_t charge(struct finder *finder, struct ledger *ledger, uint32_t parent,
                       struct call call)
{
    const struct profile_frame *site = frame_or_none(finder, call.site);
    const uint32_t key[] = {parent, frame_or_none(finder, call.frame)->name,
                            site->line ? site->file : 0, site->line,
                            frame_or_none(finder, call.through)->name};
    uint32_t offset = intern(&ledger->keys, key, sizeof key), id = offset / (uint32_t)sizeof key;
    if (offset == NO_ID ||
        (id == ledger->entries.count && !vector_push(&ledger->entries, {call, parent, NO_ID}))) {
        finder->failed = true;
        return NO_ID;
    }
    struct entry *entry = &ledger->entries.items[id];
    if (entry->last_sample != finder->sample)
        amount_add(&entry->call.amount, finder->amount);
    entry->last_sample = finder->sample;
    return id;
}

/* The step that calls this one, or NULL. */
static const struct path_step *find_caller(const struct finder *finder,
                                           const struct path_step *callee)
{
    const struct path_step *first = finder->path.items;
    for (const struct path_step *step = callee; !finder->view->is_unfolded && step-- > first;) {
        const struct profile_frame *frame = profile_frame(finder->profile, step->frame);
        if (!(frame->flags & (FRAME_LIBRARY | FRAME_KERNEL)) && frame->module != PROFILE_UNKNOWN)
            return step;
    }
    return callee > first ? callee - 1 : NULL;
}

/* A function that runs its own closure has made no call worth listing; one that recurses has. */
static bool is_inner_call(const struct finder *finder, const struct path_step *caller,
                          const struct path_step *callee)
{
    const bool *is_picked = finder->view->function->has_frame;
    return is_picked[caller->frame] && is_picked[callee->frame] &&
           profile_frame(finder->profile, caller->frame)->name !=
               profile_frame(finder->profile, callee->frame)->name;
}

static void add_callers(struct finder *finder, const struct path_step *callee)
{
    uint32_t parent = NO_ID;
    for (uint32_t depth = 0; depth <= DEEPEST && callee && !finder->failed; depth++) {
        const struct path_step *caller = find_caller(finder, callee);
        if (depth ? !caller : caller && is_inner_call(finder, caller, callee))
            return;
        uint32_t frame = caller ? caller->frame : NO_ID;
        uint32_t through = !depth && caller && caller + 1 < callee ? caller[1].frame : NO_ID;
        parent = charge(finder, &finder->callers, parent,
                        (struct call){frame, frame, through, depth, .amount = {0}});
        callee = caller;
        /* Above own code, the runtime that started it would come next. */
        if (callee && !finder->view->is_unfolded &&
            (frame_or_none(finder, frame)->flags & FRAME_OWN)) {
            const struct path_step *next = find_caller(finder, callee);
            callee =
                next && (frame_or_none(finder, next->frame)->flags & FRAME_OWN) ? callee : NULL;
        }
    }
}

static void add_sample(struct finder *finder, struct neighbours *neighbours)
{
    const struct path_step *last = vector_last(&finder->path);
    bool is_present = false;
    vector_each(step, &finder->path) {
        if (!finder->view->function->has_frame[step->frame])
            continue;
        is_present = true;
        add_callers(finder, step);
        if (step == last)
            amount_add(&neighbours->self, finder->amount);
        else if (!is_inner_call(finder, step, step + 1))
            charge(finder, &finder->callees, NO_ID,
                   (struct call){step[1].frame, step->frame, .through = NO_ID});
    }
    if (is_present)
        amount_add(&neighbours->total, finder->amount);
}

static int compare_frames(const struct profile *profile, uint32_t a, uint32_t b)
{
    return a == NO_ID || b == NO_ID ? compare_u64(a, b) : frame_compare(profile, a, b);
}

static int compare_weights(const void *left, const void *right, void *context)
{
    const struct ledger *ledger = context;
    const struct call *a = &ledger->entries.items[*(const uint32_t *)left].call,
                      *b = &ledger->entries.items[*(const uint32_t *)right].call;
    return compare_u64(b->amount.weight, a->amount.weight)
               ?: compare_frames(ledger->profile, a->frame, b->frame)
               ?: compare_frames(ledger->profile, a->site, b->site)
               ?: compare_frames(ledger->profile, a->through, b->through);
}

/* `order` has the entries from the heaviest. It recurses no further than DEEPEST. */
static bool list_children(call_list *list, const struct ledger *ledger, const uint32_t *order,
                          uint32_t parent, unsigned rows, uint64_t smallest)
{
    for (size_t i = 0; i < ledger->entries.count && rows; i++) {
        const struct entry *entry = &ledger->entries.items[order[i]];
        if (parent != NO_ID && entry->call.amount.weight < smallest)
            break;
        if (entry->parent != parent)
            continue;
        rows--;
        if (!vector_push(list, entry->call) ||
            !list_children(list, ledger, order, order[i], SMALLEST_PART, smallest))
            return false;
    }
    return true;
}

static bool list_calls(call_list *list, struct ledger *ledger, unsigned rows, uint64_t total)
{
    AUTO_FREE uint32_t *order = allocate_zeroed(ledger->entries.count, sizeof *order);
    if (!order)
        return false;
    for (uint32_t i = 0; i < ledger->entries.count; i++)
        order[i] = i;
    qsort_r(order, ledger->entries.count, sizeof *order, compare_weights, ledger);
    return list_children(list, ledger, order, NO_ID, rows, divide_up(total, SMALLEST_PART));
}

bool neighbours_find(struct neighbours *neighbours, const struct profile *profile,
                     const struct view *view)
{
    CLEANUP(finder_free)
    struct finder finder = {profile, view, .callers.profile = profile, .callees.profile = profile};
    for (; finder.sample < profile->samples.count && !finder.failed; finder.sample++) {
        const struct profile_sample *sample = &profile->samples.items[finder.sample];
        if (!profile_is_selected(profile, sample))
            continue;
        if (!call_path_of_stack(&finder.path, profile, sample->stack))
            return false;
        finder.amount = view_amount(view, sample);
        add_sample(&finder, neighbours);
    }
    return !finder.failed &&
           list_calls(&neighbours->callers, &finder.callers, view->rows,
                      neighbours->total.weight) &&
           list_calls(&neighbours->callees, &finder.callees, view->rows, neighbours->total.weight);
}
