#include "symd/view/wait_sites.h"

#include "symd/profile/waits.h"

static int compare_sites(const void *left, const void *right)
{
    const struct wait_site *a = left, *b = right;
    return compare_u64(b->amount.weight, a->amount.weight)
               ?: compare_u64(a->frames.leader, b->frames.leader)
               ?: compare_u64(a->activity, b->activity);
}

bool wait_sites_find(wait_site_list *sites, const struct profile *profile, const struct view *view)
{
    CLEANUP(interner_free) struct interner keys = {0};
    vector_each(sample, &profile->samples) {
        enum activity activity = profile->events.items[sample->event].activity;
        if (!profile_is_selected(profile, sample) || !activity_is_wait(activity) ||
            activity == ACTIVITY_PREEMPTED)
            continue;
        struct leading_frames frames = find_leading_frames(profile, sample->stack);
        const struct profile_frame *frame = profile_frame(profile, frames.leader);
        const uint32_t key[] = {activity, frame->line ? frame->file : frame->name, frame->line};
        uint32_t offset = intern(&keys, key, sizeof key);
        size_t index = offset / sizeof key;
        if (offset == NO_ID ||
            (index == sites->count && !vector_push(sites, {activity, .frames = frames})))
            return false;
        struct wait_site *site = &sites->items[index];
        struct amount amount = view_amount(view, sample);
        amount_add(&site->amount, amount);
        if (amount.weight > site->heaviest) {
            site->heaviest = amount.weight;
            site->frames = frames;
        }
    }
    vector_sort(sites, compare_sites);
    sites->count = min_u64(sites->count, view->rows);
    return true;
}
