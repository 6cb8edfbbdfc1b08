#include "symd/base/parallel.h"

#include "symd/base/once.h"

#include <sched.h>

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

/*
 * In a virtual machine, Linux can take a sleeping processor for a busy one. A new thread then waits
 * behind its parent for some milliseconds, which is as long as many a job takes.
 */
static bool start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    cpu_set_t others = allowed;
    CPU_CLR((unsigned)sched_getcpu(), &others);
    CLEANUP(pthread_attr_destroy) pthread_attr_t placement;
    pthread_attr_init(&placement);
    if (!CPU_COUNT(&others) ||
        pthread_attr_setaffinity_np(&placement, sizeof others, &others) != 0 ||
        pthread_create(thread, &placement, run, argument) != 0)
        return false;
    pthread_setaffinity_np(*thread, sizeof allowed, &allowed); /* from there, it may go anywhere */
    return true;
}

bool parallel_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    return start_elsewhere(thread, run, argument) ||
           pthread_create(thread, NULL, run, argument) == 0;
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
    while (started + 1 < wanted && parallel_start_thread(&helpers[started], work, &job))
        started++;
    work(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
}

#define NO_SLOT UINT8_MAX

struct pipeline {
    parallel_task *produce;
    parallel_task *consume;
    void *context;
    size_t count;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t slot_freed;
    size_t started;
    size_t consumed;
    uint8_t ready[PARALLEL_MAX_SLOTS];      /* by index, as a ring: a slot, or NO_SLOT */
    uint8_t free_slots[PARALLEL_MAX_SLOTS]; /* the latest last */
    unsigned free_count;
};

static void run_unlocked(struct pipeline *pipeline, parallel_task *task, size_t index, uint8_t slot)
{
    pthread_mutex_unlock(&pipeline->lock);
    task(pipeline->context, index, slot);
    pthread_mutex_lock(&pipeline->lock);
}

/* While one thread consumes, the next entry of the ring is empty, which keeps the others out. */
static void consume_what_is_ready(struct pipeline *pipeline)
{
    for (uint8_t *next;
         *(next = &pipeline->ready[pipeline->consumed % PARALLEL_MAX_SLOTS]) != NO_SLOT;) {
        uint8_t slot = *next;
        *next = NO_SLOT;
        run_unlocked(pipeline, pipeline->consume, pipeline->consumed, slot);
        pipeline->consumed++;
        pipeline->free_slots[pipeline->free_count++] = slot;
        pthread_cond_broadcast(&pipeline->slot_freed);
    }
}

/* Two slots are each thread's own, and in its cache. If neither is free, it takes the stalest. */
static uint8_t take_slot(struct pipeline *pipeline, size_t thread)
{
    uint8_t *slots = pipeline->free_slots;
    unsigned last = --pipeline->free_count, place = last;
    while (place && slots[place] / 2 != thread)
        place--;
    uint8_t slot = slots[place];
    memmove(slots + place, slots + place + 1, last - place);
    return slot;
}

static void work_in_order(void *context, size_t thread, unsigned worker)
{
    (void)worker;
    struct pipeline *pipeline = context;
    HOLD_LOCK(&pipeline->lock);
    while (pipeline->started < pipeline->count) {
        if (pipeline->free_count == 0) {
            pthread_cond_wait(&pipeline->slot_freed, &pipeline->lock);
            continue;
        }
        size_t index = pipeline->started++;
        uint8_t slot = take_slot(pipeline, thread);
        run_unlocked(pipeline, pipeline->produce, index, slot);
        pipeline->ready[index % PARALLEL_MAX_SLOTS] = slot;
        consume_what_is_ready(pipeline);
    }
}

void parallel_in_order(unsigned threads, size_t count, parallel_task *produce,
                       parallel_task *consume, void *context)
{
    struct pipeline pipeline = {.produce = produce,
                                .consume = consume,
                                .context = context,
                                .count = count,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .slot_freed = PTHREAD_COND_INITIALIZER};
    threads = (unsigned)max_u64(1, min_u64(min_u64(threads, PARALLEL_MAX_THREADS), count));
    memset(pipeline.ready, NO_SLOT, sizeof pipeline.ready);
    for (unsigned slot = 2 * threads; slot--;)
        pipeline.free_slots[pipeline.free_count++] = (uint8_t)slot;
    parallel_for(threads, threads, work_in_order, &pipeline);
}
