/* An AVL tree built from join(). Each function takes over the spaces that it is given. */
#include "symd/resolve/space.h"

enum side {
    LOW,
    HIGH
};

/* More than one mapping can take, for each level of the tree. */
enum {
    SPARES_PER_LEVEL = 64
};

static uint32_t height(const struct space *space)
{
    return space ? space->height : 0;
}

static void add_spare(struct space_pool *pool, struct space *node)
{
    node->sides[LOW] = pool->spares;
    pool->spares = node;
    pool->spare_count++;
}

/* `near` goes on `side`, and `far` on the other. */
static struct space *make(struct space_pool *pool, enum side side, struct space *near,
                          struct mapping mapping, struct space *far)
{
    struct space *node = pool->spares;
    pool->spares = node->sides[LOW];
    pool->spare_count--;
    *node = (struct space){
        .mapping = mapping, .users = 1, .height = (uint32_t)max_u64(height(near), height(far)) + 1};
    node->sides[side] = near;
    node->sides[!side] = far;
    return node;
}

/* Trades a space for its top mapping and its two sides. */
static struct space take_apart(struct space_pool *pool, struct space *space)
{
    struct space parts = *space;
    if (--space->users == 0) {
        add_spare(pool, space);
    } else {
        space_share(parts.sides[LOW]);
        space_share(parts.sides[HIGH]);
    }
    return parts;
}

/* Like make(), where `near` may be two levels higher than `far`. */
static struct space *balance(struct space_pool *pool, enum side side, struct space *near,
                             struct mapping mapping, struct space *far)
{
    if (height(near) <= height(far) + 1)
        return make(pool, side, near, mapping, far);
    struct space top = take_apart(pool, near);
    if (height(top.sides[side]) >= height(top.sides[!side]))
        return make(pool, side, top.sides[side], top.mapping,
                    make(pool, side, top.sides[!side], mapping, far));
    struct space middle = take_apart(pool, top.sides[!side]);
    return make(pool, side, make(pool, side, top.sides[side], top.mapping, middle.sides[side]),
                middle.mapping, make(pool, side, middle.sides[!side], mapping, far));
}

/* Like make(), for any heights. */
static struct space *join(struct space_pool *pool, enum side side, struct space *near,
                          struct mapping mapping, struct space *far)
{
    if (height(far) > height(near) + 1)
        return join(pool, !side, far, mapping, near);
    if (height(near) <= height(far) + 1)
        return make(pool, side, near, mapping, far);
    struct space top = take_apart(pool, near);
    return balance(pool, !side, join(pool, side, top.sides[!side], mapping, far), top.mapping,
                   top.sides[side]);
}

/* What a mapping has on one side of `hole`. It may be empty. */
static struct mapping beside(struct mapping mapping, enum side side, struct mapping hole)
{
    if (side == LOW)
        mapping.end = min_u64(mapping.end, hole.start);
    else
        mapping.start = max_u64(mapping.start, hole.end);
    return mapping;
}

/* The same for a space. */
static struct space *keep_beside(struct space_pool *pool, struct space *space, enum side side,
                                 struct mapping hole)
{
    if (!space)
        return NULL;
    struct space top = take_apart(pool, space);
    struct mapping rest = beside(top.mapping, side, hole);
    if (rest.start < rest.end)
        return join(pool, side, top.sides[side], rest,
                    keep_beside(pool, top.sides[!side], side, hole));
    space_release(pool, &top.sides[!side]);
    return keep_beside(pool, top.sides[side], side, hole);
}

static bool overlap(const struct mapping *a, const struct mapping *b)
{
    return a->start < b->end && b->start < a->end;
}

static struct space *place(struct space_pool *pool, struct space *space, struct mapping mapping)
{
    if (!space)
        return make(pool, LOW, NULL, mapping, NULL);
    if (overlap(&space->mapping, &mapping)) {
        struct space *low = keep_beside(pool, space_share(space), LOW, mapping);
        return join(pool, LOW, low, mapping, keep_beside(pool, space, HIGH, mapping));
    }
    struct space top = take_apart(pool, space);
    enum side side = mapping.start >= top.mapping.end;
    return join(pool, side, place(pool, top.sides[side], mapping), top.mapping, top.sides[!side]);
}

static bool overlaps_any(const struct space *space, const struct mapping *mapping)
{
    while (space && !overlap(&space->mapping, mapping))
        space = space->sides[mapping->start >= space->mapping.end];
    return space != NULL;
}

bool space_map(struct space_pool *pool, struct space **space, struct mapping mapping)
{
    /* Data comes and goes all the time, and matters only where it replaces code. */
    if (mapping.start >= mapping.end || (mapping.image == NO_ID && !overlaps_any(*space, &mapping)))
        return true;
    /* With the nodes at hand, nothing can fail half-way. */
    while (pool->spare_count < SPARES_PER_LEVEL * (height(*space) + 1UL)) {
        struct space *node = arena_allocate(&pool->arena, sizeof *node);
        if (!node)
            return false;
        add_spare(pool, node);
    }
    *space = place(pool, *space, mapping);
    return true;
}

struct space *space_share(struct space *space)
{
    if (space)
        space->users++;
    return space;
}

void space_release(struct space_pool *pool, struct space **space)
{
    struct space *node = *space;
    *space = NULL;
    if (!node || --node->users)
        return;
    space_release(pool, &node->sides[LOW]);
    space_release(pool, &node->sides[HIGH]);
    add_spare(pool, node);
}

void space_pool_free(struct space_pool *pool)
{
    arena_free(&pool->arena);
}

const struct mapping *space_next(const struct space *space, uint64_t address)
{
    const struct mapping *next = NULL;
    for (; space; space = space->sides[address >= space->mapping.end])
        next = address < space->mapping.end ? &space->mapping : next;
    return next;
}
