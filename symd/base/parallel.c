#include <base/parallel.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct job {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
};

unsigned parallel_thread_count(unsigned requested)
{
    cpu_set_t allowed;
    if (requested == 0)
        requested =
            sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (unsigned)CPU_COUNT(&allowed);
    return (unsigned)min_u64(requested, PARALLEL_MAX_THREADS);
}

static void *work(void *argument)
{
    struct job *job = argument;
    unsigned worker = atomic_fetch_add(&job->next_worker, 1);
    for (size_t index; (index = atomic_fetch_add(&job->next_index, 1)) < job->count;)
        job->task(job->context, index, worker);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, parallel_task *task, void *context)
{
    struct job job = {.task = task, .context = context, .count = count};
    size_t wanted = min_u64(min_u64(threads, PARALLEL_MAX_THREADS), count);
    pthread_t helpers[PARALLEL_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
}
