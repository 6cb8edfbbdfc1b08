#include "symd/output/identical_code.h"

#include "symd/view/name_text.h"

enum {
    MOST_GROUPS = 5,
    MOST_NAMES = 4, /* of each, on a terminal */
};

static const double smallest_percent = 0.5;

struct group {
    uint32_t names; /* string */
    uint32_t last_sample;
    uint64_t total;
};

typedef VECTOR(struct group) group_list;

static bool sum_groups(group_list *groups, const struct profile *profile, const struct view *view)
{
    CLEANUP(id_map_free) struct id_map ids = {0};
    for (uint32_t index = 0; index < profile->samples.count; index++) {
        const struct profile_sample *sample = &profile->samples.items[index];
        uint64_t weight = profile_is_selected(profile, sample) ? view_weight(view, sample) : 0;
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 0; i < stack.count; i++) {
            uint32_t names = profile->locations.items[stack.ids[i]].identical_code;
            if (!names)
                continue;
            uint32_t *id = id_map_slot(&ids, names);
            if (id && *id == NO_ID && vector_push(groups, {names, .last_sample = NO_ID}))
                *id = (uint32_t)groups->count - 1;
            if (!id || *id >= groups->count)
                return false;
            struct group *group = &groups->items[*id];
            group->total += group->last_sample == index ? 0 : weight;
            group->last_sample = index;
        }
    }
    return true;
}

static int compare_groups(const void *left, const void *right, void *profile)
{
    const struct group *a = left, *b = right;
    return compare_u64(b->total, a->total)
               ?: strcmp(profile_string(profile, a->names), profile_string(profile, b->names));
}

static void put_names(struct text *out, const char *names, const struct view *view)
{
    const char *const indent = "          or ";
    size_t width = view->columns ? view_width(view) - strlen(indent) : SIZE_MAX;
    unsigned count = 0, most = view->columns ? MOST_NAMES : UINT32_MAX;
    AUTO_TEXT struct text name = {0};
    for (const char *end; (end = strchr(names, '\n')); names = end + 1, count++) {
        if (count >= most)
            continue;
        text_string(out, count ? indent : "");
        name.length = 0;
        text_append(&name, names, (size_t)(end - names));
        name_fit(out, text_terminated(&name) ?: "", width);
        text_char(out, '\n');
    }
    out->failed |= name.failed;
    if (count > most)
        text_format(out, "%s%u more\n", indent, count - most);
}

bool describe_identical_code(struct text *out, const struct profile *profile,
                             const struct view *view)
{
    AUTO_VECTOR group_list groups = {0};
    uint64_t whole = view_whole(profile, view).weight;
    if (!sum_groups(&groups, profile, view))
        return false;
    vector_sort_with(&groups, compare_groups, (void *)profile);
    for (size_t i = 0; i < groups.count && i < MOST_GROUPS; i++) {
        double percent = percent_of(groups.items[i].total, whole);
        if (percent < smallest_percent)
            break;
        text_format(out, "%s%5.1f%%  ", i ? "" : "\n Total  Identical code, folded into one\n",
                    percent);
        put_names(out, profile_string(profile, groups.items[i].names), view);
    }
    return true;
}
