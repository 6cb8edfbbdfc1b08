#include "symd/view/inlining.h"

#include "symd/view/derived.h"
#include "symd/view/frames.h"

enum {
    FEWEST_ON_A_SIDE = 5, /* samples */
    ANY_LINE = INT32_MIN,
};

static const double smallest_percent = 1;

/* One function as another calls it: from one line, or from any. */
struct call {
    uint32_t callee_name, caller_name; /* in `names` */
    struct amount amounts[2][2];       /* by side, and whether it was inlined */
    uint32_t callee, site;             /* the frames of AFTER's heaviest stack */
    uint64_t heaviest;
    const struct profile_sample *last_sample; /* so that recursion counts once */
};

struct survey {
    struct interner names;
    struct interner keys; /* in step with `calls` */
    VECTOR(struct call) calls;
    call_path path;
};

static void survey_free(struct survey *survey)
{
    interner_free(&survey->names);
    interner_free(&survey->keys);
    vector_free(&survey->calls);
    vector_free(&survey->path);
}

/* NULL if out of memory. */
static struct call *find_call(struct survey *survey, uint32_t callee, uint32_t caller, int32_t line)
{
    const uint32_t key[] = {callee, caller, (uint32_t)line};
    uint32_t offset = intern(&survey->keys, key, sizeof key);
    if (offset == NO_ID ||
        (offset / sizeof key == survey->calls.count &&
         !vector_push(&survey->calls, {.callee_name = callee, .caller_name = caller})))
        return NULL;
    return &survey->calls.items[offset / sizeof key];
}

/* `names` has that of each frame. */
static bool count_sample(struct survey *survey, enum side side, const struct profile *profile,
                         const uint32_t *names, const struct profile_sample *sample,
                         struct amount amount)
{
    if (!call_path_of_stack(&survey->path, profile, sample->stack))
        return false;
    for (size_t i = 1; i < survey->path.count; i++) {
        uint32_t site = survey->path.items[i - 1].frame, callee = survey->path.items[i].frame;
        const struct profile_frame *caller = profile_frame(profile, site);
        bool is_inlined = profile_frame(profile, callee)->flags & FRAME_INLINED;
        /* Counted from the start of the function, a line outlasts the edits above that. */
        const int32_t lines[] = {ANY_LINE, (int32_t)(caller->line - caller->declaration_line)};
        for (size_t k = 0; k < (caller->line && caller->declaration_line ? 2U : 1U); k++) {
            struct call *call = find_call(survey, names[callee], names[site], lines[k]);
            if (!call)
                return false;
            if (call->last_sample != sample)
                amount_add(&call->amounts[side][is_inlined], amount);
            call->last_sample = sample;
            if (side == AFTER && amount.weight >= call->heaviest) {
                call->heaviest = amount.weight;
                call->callee = callee;
                call->site = site;
            }
        }
    }
    return true;
}

static bool count_side(struct survey *survey, enum side side, const struct profile *profile,
                       const struct view *view)
{
    AUTO_FREE uint32_t *names = allocate_zeroed(profile->frames.count, sizeof *names);
    if (!names)
        return false;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const char *name = profile_string(profile, profile_frame(profile, id)->name);
        if ((names[id] = intern(&survey->names, name, strlen(name) + 1)) == NO_ID)
            return false;
    }
    vector_each(sample, &profile->samples)
        if (profile_is_selected(profile, sample) &&
            !count_sample(survey, side, profile, names, sample, view_amount(view, sample)))
            return false;
    return true;
}

/* Where both forms are seen, the work may only have moved from one site to another. */
static bool is_only(const struct amount forms[2], bool is_inlined)
{
    return forms[is_inlined].samples >= FEWEST_ON_A_SIDE && !forms[!is_inlined].samples;
}

static bool has_changed(const struct call *call)
{
    bool was_inlined = call->amounts[BEFORE][true].samples;
    return is_only(call->amounts[BEFORE], was_inlined) &&
           is_only(call->amounts[AFTER], !was_inlined);
}

static int compare_changes(const void *left, const void *right)
{
    const struct inlining_change *a = left, *b = right;
    return (b->is_own - a->is_own)
               ?: a->percent != b->percent ? (a->percent < b->percent ? 1 : -1)
                                           : compare_u64(a->callee, b->callee);
}

bool find_inlining_changes(inlining_changes *changes, const struct profile *const profiles[2],
                           const struct view *view)
{
    CLEANUP(survey_free) struct survey survey = {0};
    if (!count_side(&survey, BEFORE, profiles[BEFORE], view) ||
        !count_side(&survey, AFTER, profiles[AFTER], view))
        return false;
    const uint64_t wholes[] = {view_whole(profiles[BEFORE], view).weight,
                               view_whole(profiles[AFTER], view).weight};
    CLEANUP(id_map_free) struct id_map told = {0};
    /* A pair's call from any line was made first, so it speaks for its lines. */
    vector_each(call, &survey.calls) {
        if (!has_changed(call))
            continue;
        enum side inlined_in = call->amounts[BEFORE][true].samples ? BEFORE : AFTER;
        double inlined = percent_of(call->amounts[inlined_in][true].weight, wholes[inlined_in]);
        double called = percent_of(call->amounts[!inlined_in][false].weight, wholes[!inlined_in]);
        struct inlining_change change = {
            inlined_in, call->callee, call->site, inlined > called ? inlined : called,
            .is_own = profile_frame(profiles[AFTER], call->callee)->flags & FRAME_OWN};
        if (change.percent < smallest_percent)
            continue;
        uint32_t *mark =
            id_map_slot(&told, ((uint64_t)call->callee_name << 32 | call->caller_name) + 1);
        if (!mark || (*mark == NO_ID && !vector_push(changes, change)))
            return false;
        *mark = 0;
    }
    vector_sort(changes, compare_changes);
    return true;
}
