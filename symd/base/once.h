/*
 * Work that the first thread to need it does, while the others wait. A zeroed one is ready:
 *
 *     if (once_begin(&once)) {
 *         ...
 *         once_end(&once);
 *     }
 */
#ifndef BASE_ONCE_H
#define BASE_ONCE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct once {
    atomic_bool done;
    pthread_mutex_t lock;
};

static inline bool once_is_done(const struct once *once)
{
    return atomic_load_explicit(&once->done, memory_order_acquire);
}

static inline bool once_begin(struct once *once)
{
    if (once_is_done(once))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!once_is_done(once))
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline void once_end(struct once *once)
{
    atomic_store_explicit(&once->done, true, memory_order_release);
    pthread_mutex_unlock(&once->lock);
}

static inline void unlock_pointee(pthread_mutex_t *const *lock)
{
    pthread_mutex_unlock(*lock);
}

/* Holds a mutex until the end of the scope. */
#define HOLD_LOCK(mutex)                                                                 \
    __attribute__((cleanup(unlock_pointee), unused)) pthread_mutex_t *const held_lock_ = \
        (pthread_mutex_lock(mutex), (mutex))

#endif
