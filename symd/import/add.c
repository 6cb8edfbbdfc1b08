/* symd_cache_add(): gathering, and then sharing the builds out among the threads. */
#include "cache/inventory.h"
#include "symd/base/parallel.h"
#include "symd/import/import.h"

struct schedule {
    struct import *import;
    VECTOR(struct build_job) jobs;
    size_t next;
};

static uint64_t job_size(const struct build_job *job)
{
    return job->arrivals->size;
}

static int compare_largest_first(const void *a, const void *b)
{
    return compare_u64(job_size(b), job_size(a));
}

static void run_job(struct import *import, const struct build_job *job, unsigned threads)
{
    import_build(import, job, threads);
    import_advance(import, job_size(job));
}

static void run_small_job(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct schedule *schedule = context;
    run_job(schedule->import, &schedule->jobs.items[schedule->next + index], 1);
}

/* A build that is more than one thread's share gets all threads; the others get one each. */
static void run_jobs(struct schedule *schedule)
{
    unsigned threads = schedule->import->search.options->threads;
    uint64_t left = 0;
    vector_each(job, &schedule->jobs)
        left += job_size(job);
    import_begin_stage(schedule->import, "storing", left);
    vector_sort(&schedule->jobs, compare_largest_first);
    for (; schedule->next < schedule->jobs.count; schedule->next++) {
        const struct build_job *job = &schedule->jobs.items[schedule->next];
        if (job_size(job) * threads < left)
            break;
        run_job(schedule->import, job, threads);
        left -= job_size(job);
    }
    parallel_for(threads, schedule->jobs.count - schedule->next, run_small_job, schedule);
}

static bool list_jobs(struct schedule *schedule, struct symd_error *error)
{
    vector_each(arrival, &schedule->import->arrivals) {
        if (schedule->jobs.count &&
            build_id_equal(&vector_last(&schedule->jobs)->arrivals->id, &arrival->id))
            vector_last(&schedule->jobs)->count++;
        else if (arrival->id.size &&
                 !vector_push(&schedule->jobs, (struct build_job){arrival, 1, false}))
            return fail_memory(error);
    }
    return true;
}

/* Split files have no build-id. Those that come alone may be what a stored program is missing. */
static bool complete_stored_builds(struct import *import, struct symd_error *error)
{
    AUTO_VECTOR store_entries entries = {0};
    if (!store_list(import->search.store, "", &entries, error))
        return false;
    bool changed = false;
    vector_each(entry, &entries) {
        struct arrival stored = {.id = entry->id, .origin = entry->name, .name = entry->name};
        if (store_entry_has(entry, STORE_DEBUGINFO) && !store_entry_has(entry, STORE_INDEX))
            changed |= import_build(import, &(struct build_job){&stored, 1, true},
                                    import->search.options->threads);
    }
    return changed ||
           fail(error, SYMD_ERROR_NOT_FOUND,
                "%s: is split DWARF that no stored program is missing; add the program, which "
                "brings it along",
                import->arrivals.items[0].origin);
}

void import_offer_arrivals(struct import *import)
{
    vector_sort(&import->arrivals, compare_arrivals);
    import->search.arrivals = import->arrivals.items;
    import->search.arrival_count = import->arrivals.count;
}

bool import_store(struct import *import, struct symd_error *error)
{
    import_offer_arrivals(import);
    struct schedule schedule = {.import = import};
    struct symd_error failure;
    if (!list_jobs(&schedule, &failure) || (import->arrivals.count && !schedule.jobs.count &&
                                            !complete_stored_builds(import, &failure)))
        import_fail(import, &failure);
    run_jobs(&schedule);
    vector_free(&schedule.jobs);
    vector_each(arrival, &import->kallsyms)
        import_kallsyms(import, arrival);

    if (import->first_failure.status != SYMD_OK && error)
        *error = import->first_failure;
    return import->first_failure.status == SYMD_OK;
}

bool symd_cache_add(struct symd_symbolizer *symbolizer, const char *const *inputs, size_t count,
                    const struct symd_cache_add_options *options, struct symd_error *error)
{
    CLEANUP(import_free) struct import import;
    import_init(&import, symbolizer, options);
    import_gather(&import, inputs, count);
    return import_store(&import, error);
}
