/*
 * An arena that threads share. What lives long goes here rather than to malloc(), since the large
 * blocks get huge pages: fewer faults to fill them, and fewer TLB misses to read them. A zeroed
 * pool is empty.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "symd/base/arena.h"
#include "symd/base/once.h"

struct pool {
    /* A new block takes long to clear, and the second part serves the other threads meanwhile. */
    struct pool_part {
        pthread_mutex_t lock;
        struct arena arena;
    } first, second;
};

static inline void *pool_allocate(struct pool *pool, size_t size)
{
    struct pool_part *part = &pool->first;
    if (pthread_mutex_trylock(&part->lock) != 0) {
        part = &pool->second;
        pthread_mutex_lock(&part->lock);
    }
    void *memory = arena_allocate(&part->arena, size);
    pthread_mutex_unlock(&part->lock);
    return memory;
}

static inline size_t pool_part_size(struct pool_part *part)
{
    HOLD_LOCK(&part->lock);
    return arena_size(&part->arena);
}

static inline size_t pool_size(struct pool *pool)
{
    return pool_part_size(&pool->first) + pool_part_size(&pool->second);
}

static inline void pool_free(struct pool *pool)
{
    arena_free(&pool->first.arena);
    arena_free(&pool->second.arena);
}

#endif
