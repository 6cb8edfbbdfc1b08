/* Giving up the detail that only one side has, since it would pass for a change. */
#include "symd/base/file.h"
#include "symd/view/align.h"
#include "symd/view/tally.h"

#include <stdio.h>

/* In percent of a side. */
static const double most_nameless = 50, notable = 1;
static const double most_unmatched = 10; /* nameless, in modules that the other side lacks */

/* The modules of one base name. Each member is by side. */
struct namesakes {
    bool is_there[2];
    size_t locations[2], unnamed[2];
    size_t judged[2], lineless[2]; /* the standard library may have lines where the rest has none */
    uint64_t weights[2];
    enum detail detail; /* that both sides have */
    enum side poorer;
};

struct leveller {
    struct profile *profiles[2];
    struct interner names;
    struct id_map ids;
    VECTOR(struct namesakes) groups;
    uint32_t *group_ids[2]; /* by module */
};

static void leveller_free(struct leveller *leveller)
{
    interner_free(&leveller->names);
    id_map_free(&leveller->ids);
    vector_free(&leveller->groups);
    free(leveller->group_ids[BEFORE]);
    free(leveller->group_ids[AFTER]);
}

static struct namesakes *group_of(struct leveller *leveller, enum side side, uint32_t module)
{
    return &leveller->groups.items[leveller->group_ids[side][module]];
}

static const char *module_name(const struct profile *profile, uint32_t module)
{
    return path_base_name(profile_module_path(profile, module));
}

static const struct profile_frame *outermost_frame(const struct profile *profile, uint32_t location)
{
    struct id_list chain = profile_chain(profile, location);
    return profile_frame(profile, chain.ids[chain.count - 1]);
}

static bool survey_side(struct leveller *leveller, enum side side)
{
    const struct profile *profile = leveller->profiles[side];
    leveller->group_ids[side] = allocate_zeroed(profile->modules.count, sizeof(uint32_t));
    if (!leveller->group_ids[side])
        return false;
    for (uint32_t module = 0; module < profile->modules.count; module++) {
        const char *text = module_name(profile, module);
        uint32_t name = intern(&leveller->names, text, strlen(text) + 1);
        uint32_t *id = name == NO_ID ? NULL : id_map_slot(&leveller->ids, name + UINT64_C(1));
        if (!id || (*id == NO_ID && !vector_push(&leveller->groups, {0})))
            return false;
        if (*id == NO_ID)
            *id = (uint32_t)leveller->groups.count - 1;
        leveller->group_ids[side][module] = *id;
        group_of(leveller, side, module)->is_there[side] = true;
    }
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct profile_frame *frame = outermost_frame(profile, id);
        if (frame->module == PROFILE_UNKNOWN)
            continue;
        struct namesakes *group = group_of(leveller, side, frame->module);
        bool is_judged = !(frame->flags & (FRAME_UNRESOLVED | FRAME_STANDARD));
        group->locations[side]++;
        group->unnamed[side] += (frame->flags & FRAME_UNRESOLVED) != 0;
        group->judged[side] += is_judged;
        group->lineless[side] += is_judged && !frame->file;
    }
    return true;
}

/* Even a stripped library names its exports, and even a full one has a few nameless stubs. */
static void settle_detail(struct namesakes *group)
{
    for (enum side side = BEFORE; side <= AFTER && group->detail != DETAIL_MODULE; side++) {
        bool lacks_names = percent_of(group->unnamed[side], group->locations[side]) >= 20 &&
                           group->unnamed[!side] * 50 < group->locations[!side];
        bool lacks_lines = percent_of(group->lineless[side], group->judged[side]) >= 90 &&
                           group->lineless[!side] * 2 < group->judged[!side];
        if (lacks_names || lacks_lines) {
            group->detail = lacks_names ? DETAIL_MODULE : DETAIL_SYMBOLS;
            group->poorer = side;
        }
    }
}

static bool level_side(struct leveller *leveller, enum side side)
{
    struct profile *profile = leveller->profiles[side];
    AUTO_TEXT struct text name = {0};
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        struct profile_frame frame = *outermost_frame(profile, id);
        enum detail detail = group_of(leveller, side, frame.module)->detail;
        if (detail == DETAIL_FULL)
            continue;
        frame.file = frame.line = frame.column = frame.declaration_line = 0;
        if (detail == DETAIL_MODULE) {
            name.length = 0;
            text_format(&name, UNRESOLVED_NAME, module_name(profile, frame.module));
            frame.name = profile_add_string(profile, text_terminated(&name));
            frame.linkage_name = 0;
            frame.flags |= FRAME_UNRESOLVED;
        }
        struct profile_location *location = &profile->locations.items[id];
        location->frame_count = 1;
        profile->chains.items[location->first_frame] = profile_store_frame(profile, frame);
    }
    return !profile->failed && !name.failed;
}

static void weigh_side(struct leveller *leveller, enum side side, const struct view *view,
                       struct legibility *legibility)
{
    const struct profile *profile = leveller->profiles[side];
    uint64_t whole = 0, unnamed = 0, blind = 0, unmatched = 0;
    vector_each(sample, &profile->samples) {
        if (!profile_is_selected(profile, sample))
            continue;
        struct id_list stack = profile_stack(profile, sample->stack);
        const struct profile_frame *frame = outermost_frame(profile, stack.ids[0]);
        struct namesakes *group = group_of(leveller, side, frame->module);
        uint64_t weight = sample->period ?: sample->count;
        whole += weight;
        group->weights[side] += weight;
        if (!(frame->flags & FRAME_UNRESOLVED))
            continue;
        unnamed += weight;
        unmatched += group->is_there[!side] ? 0 : weight;
        /* Few machines can name all of the system's code, and no change to a program is there. */
        blind += frame->flags & (FRAME_KERNEL | FRAME_STANDARD) ? 0 : weight;
    }
    legibility->unnamed[side] = percent_of(unnamed, whole);
    bool needs_names = view->grouping != GROUP_MODULE;
    legibility->is_too_poor |= percent_of(unmatched, whole) >= most_unmatched ||
                               (needs_names && percent_of(blind, whole) >= most_nameless);
    for (uint32_t module = 0; needs_names && module < profile->modules.count; module++) {
        const struct namesakes *group = group_of(leveller, side, module);
        double percent = percent_of(group->weights[side], whole);
        if (group->detail != DETAIL_FULL && percent >= notable && percent > legibility->percent) {
            legibility->percent = percent;
            legibility->detail = group->detail;
            legibility->poorer = group->poorer;
            snprintf(legibility->module, sizeof legibility->module, "%s",
                     module_name(profile, module));
        }
    }
}

bool align_detail(struct profile *before, struct profile *after, const struct view *view,
                  struct legibility *legibility)
{
    *legibility = (struct legibility){0};
    if (!grouping_is_of_frames(view->grouping) && view->grouping != GROUP_TASK)
        return true;
    CLEANUP(leveller_free) struct leveller leveller = {.profiles = {before, after}};
    if (!survey_side(&leveller, BEFORE) || !survey_side(&leveller, AFTER))
        return false;
    vector_each(group, &leveller.groups)
        settle_detail(group);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        if (!level_side(&leveller, side))
            return false;
        weigh_side(&leveller, side, view, legibility);
    }
    return true;
}
