#include "symd/profile/filter.h"

enum {
    LONGEST_THREAD_NAME = 15 /* that the kernel keeps; the user may give all of it */
};

static bool allows_task(const task_list *list, int32_t task)
{
    vector_each(allowed, list)
        if (*allowed == task)
            return true;
    return !list->count;
}

static bool allows_name(const struct sample_filter *filter, const char *recorded)
{
    vector_each(name, &filter->names)
        if (strcmp(*name, recorded) == 0 ||
            (strlen(recorded) == LONGEST_THREAD_NAME && starts_with(*name, recorded)))
            return true;
    return !filter->names.count;
}

bool filter_allows_thread(const struct sample_filter *filter, const struct profile *profile,
                          uint32_t id)
{
    const struct profile_thread *thread = profile_thread(profile, id);
    return allows_task(&filter->pids, thread->pid) && allows_task(&filter->tids, thread->tid) &&
           allows_name(filter, profile_string(profile, thread->name));
}

void filter_free(struct sample_filter *filter)
{
    vector_free(&filter->pids);
    vector_free(&filter->tids);
    vector_free(&filter->names);
}
