/* Running independent tasks on several threads. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "symd/base/common.h"

#include <pthread.h>

enum {
    PARALLEL_MAX_THREADS = 64
};

/* `worker` is below the thread count, and no two running tasks share it. */
typedef void parallel_task(void *context, size_t index, unsigned worker);

/* `requested`, within the maximum; for 0, the number of processors that this process may use. */
unsigned parallel_thread_count(unsigned requested);

/* At least the caller's own. */
static inline unsigned parallel_threads_left(unsigned threads, unsigned busy)
{
    return threads > busy ? threads - busy : 1;
}

/* A thread to be joined, which gets going at once if another processor is free. */
bool parallel_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/*
 * Runs task 0 to count - 1, started in that order, and returns when all are done. The calling
 * thread works too, so this succeeds even where no thread can be started.
 */
void parallel_for(unsigned threads, size_t count, parallel_task *task, void *context);

/* Work that one thread is to do while the others are at a job of theirs. */
struct side_job {
    void (*run)(void *context); /* NULL for none */
    void *context;
};

enum {
    PARALLEL_MAX_SLOTS = 2 * PARALLEL_MAX_THREADS
};

/*
 * Runs `produce` for each index as parallel_for() does, and then `consume` for it: one at a time,
 * in order. Instead of a worker both get a slot, below twice the thread count, which is the index's
 * own from the start of the one to the end of the other. A thread that is early leaves its slot for
 * another to consume, and goes on.
 */
void parallel_in_order(unsigned threads, size_t count, parallel_task *produce,
                       parallel_task *consume, void *context);

#endif
