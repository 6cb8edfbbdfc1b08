#include "symd/profile/folds.h"

#include "symd/profile/typeset.h"

enum {
    MOST_FOLDS = 5,
    MOST_NAMES = 4, /* of each, on a terminal */
};

static const double smallest_percent = 0.5;

struct fold {
    uint32_t names; /* string */
    uint32_t last_sample;
    uint64_t total;
};

typedef VECTOR(struct fold) fold_list;

static bool sum_folds(fold_list *folds, uint64_t *whole, const struct profile *profile,
                      const struct view *view)
{
    CLEANUP(id_map_free) struct id_map ids = {0};
    for (uint32_t index = 0; index < profile->samples.count; index++) {
        const struct profile_sample *sample = &profile->samples.items[index];
        uint64_t weight = profile_is_selected(profile, sample) ? view_weight(view, sample) : 0;
        struct id_list stack = profile_stack(profile, sample->stack);
        *whole += weight;
        for (uint32_t i = 0; i < stack.count; i++) {
            uint32_t names = profile->locations.items[stack.ids[i]].folded_names;
            if (!names)
                continue;
            uint32_t *id = id_map_slot(&ids, names);
            if (id && *id == NO_ID && vector_push(folds, {names, .last_sample = NO_ID}))
                *id = (uint32_t)folds->count - 1;
            if (!id || *id >= folds->count)
                return false;
            struct fold *fold = &folds->items[*id];
            fold->total += fold->last_sample == index ? 0 : weight;
            fold->last_sample = index;
        }
    }
    return true;
}

static int compare_folds(const void *left, const void *right)
{
    const struct fold *a = left, *b = right;
    return compare_u64(b->total, a->total) ?: compare_u64(a->names, b->names);
}

static void put_names(struct text *out, const char *names, const struct view *view)
{
    const char *const indent = "          or ";
    size_t width = view->columns ? view_width(view) - strlen(indent) : SIZE_MAX;
    unsigned count = 0, most = view->columns ? MOST_NAMES : UINT32_MAX;
    for (const char *end; (end = strchr(names, '\n')); names = end + 1, count++) {
        if (count >= most)
            continue;
        text_string(out, count ? indent : "");
        text_fit(out, names, (size_t)(end - names), width, width / 3);
        text_char(out, '\n');
    }
    if (count > most)
        text_format(out, "%s%u more\n", indent, count - most);
}

bool describe_folds(struct text *out, const struct profile *profile, const struct view *view)
{
    AUTO_VECTOR fold_list folds = {0};
    uint64_t whole = 0;
    if (!sum_folds(&folds, &whole, profile, view))
        return false;
    vector_sort(&folds, compare_folds);
    for (size_t i = 0; i < folds.count && i < MOST_FOLDS; i++) {
        double percent = percent_of(folds.items[i].total, whole);
        if (percent < smallest_percent)
            break;
        text_format(out, "%s%5.1f%%  ", i ? "" : "\n Total  Identical code, folded into one\n",
                    percent);
        put_names(out, profile_string(profile, folds.items[i].names), view);
    }
    return true;
}
