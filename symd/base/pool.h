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
    pthread_mutex_t lock;
    struct arena arena;
};

static inline void *pool_allocate(struct pool *pool, size_t size)
{
    HOLD_LOCK(&pool->lock);
    return arena_allocate(&pool->arena, size);
}

static inline size_t pool_size(struct pool *pool)
{
    HOLD_LOCK(&pool->lock);
    return arena_size(&pool->arena);
}

static inline void pool_free(struct pool *pool)
{
    arena_free(&pool->arena);
}

#endif
