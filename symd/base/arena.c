#include "symd/base/arena.h"

#include "symd/base/memory.h"

enum {
    ALIGNMENT = 8,
    SMALLEST_BLOCK = 1 << 10,
};

struct arena_block {
    struct arena_block *older;
    size_t capacity;
    _Alignas(ALIGNMENT) char data[];
};

/*
 * Huge blocks do not come from allocate_large(). The gaps that aligning them leaves in malloc()'s
 * heap cost a program that fills and resets an arena half as much memory again, and 20 times the
 * page faults.
 */
static struct arena_block *block_new(size_t size)
{
    if (size < HUGE_PAGE_SIZE)
        return malloc(size);
    char *mapping = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)mapping % HUGE_PAGE_SIZE;
    if (lead)
        munmap(mapping, lead);
    munmap(mapping + lead + size, HUGE_PAGE_SIZE - lead);
    madvise(mapping + lead, size, MADV_HUGEPAGE);
    return (void *)(mapping + lead);
}

static void block_free(struct arena_block *block)
{
    size_t size = sizeof *block + block->capacity;
    if (size < HUGE_PAGE_SIZE)
        free(block);
    else
        munmap(block, size);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = round_up(size, ALIGNMENT);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - arena->used < size) {
        size_t total = max_u64(block ? (sizeof *block + block->capacity) * 2 : SMALLEST_BLOCK,
                               sizeof *block + size);
        if (total >= HUGE_PAGE_SIZE || is_large(total))
            total = round_up(sizeof *block + size, HUGE_PAGE_SIZE);
        block = block_new(total);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->capacity = total - sizeof *block;
        *arena = (struct arena){block, 0};
    }
    arena->used += size;
    return block->data + arena->used - size;
}

char *arena_join(struct arena *arena, const char *const *parts)
{
    size_t length = 0;
    for (const char *const *part = parts; *part; part++)
        length += strlen(*part);
    char *joined = arena_allocate(arena, length + 1);
    if (!joined)
        return NULL;
    *joined = '\0';
    for (char *end = joined; *parts; parts++)
        end = stpcpy(end, *parts);
    return joined;
}

size_t arena_size(const struct arena *arena)
{
    size_t size = 0;
    for (const struct arena_block *block = arena->newest; block; block = block->older)
        size += block->capacity;
    return size;
}

void arena_reset(struct arena *arena)
{
    if (arena->newest) {
        arena_free(&(struct arena){.newest = arena->newest->older});
        arena->newest->older = NULL;
    }
    arena->used = 0;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        block_free(arena->newest);
        arena->newest = older;
    }
}
