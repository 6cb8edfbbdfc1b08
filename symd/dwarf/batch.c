/*
 * Decoding ahead, on all threads, what a batch of addresses will need. The first batch to reach a
 * unit has it sketched, which is all that most programs ever ask. A later one has it decoded whole.
 */
#include "symd/base/parallel.h"
#include "symd/dwarf/reader_parts.h"

/* Less .debug_info than this decodes sooner than a thread starts. */
enum {
    WORTH_A_THREAD = 64 << 10
};

/* After this much of it, its pages are given back: they would be most of our memory. */
enum {
    RELEASE_INTERVAL = 8 << 20
};

/* About a millisecond of work. */
enum {
    LARGE_UNIT = 512 << 10
};

/* Addresses in a row that one unit claims. */
struct run {
    const struct keyed *addresses;
    size_t count;
    uint32_t previous; /* of the same unit, or NO_ID */
};

struct task {
    struct lazy_unit *lazy;
    uint32_t last_run; /* NO_ID for all of the unit */
    size_t address_count;
};

struct batch {
    struct dwarf_reader *reader;
    VECTOR(struct task) tasks;
    VECTOR(struct run) runs;
    struct id_map tasks_by_unit;
    uint64_t size;
    _Atomic uint64_t size_done;
};

static uint64_t size_of(const struct lazy_unit *lazy)
{
    /* A skeleton is tiny, but stands for a whole unit. */
    return lazy->unit->split_name ? WORTH_A_THREAD : lazy->unit->end - lazy->unit->root_offset;
}

/* NULL if there is nothing to do. What does not fit in the batch is decoded when it is asked. */
static struct task *task_for(struct batch *batch, struct lazy_unit *lazy)
{
    if (!lazy || once_is_done(&lazy->decoded))
        return NULL;
    uint32_t *id = id_map_slot(&batch->tasks_by_unit, (uintptr_t)lazy);
    if (id && *id == NO_ID && vector_push(&batch->tasks, {lazy, NO_ID, 0})) {
        *id = (uint32_t)batch->tasks.count - 1;
        batch->size += size_of(lazy);
    }
    return id && *id != NO_ID ? &batch->tasks.items[*id] : NULL;
}

/*
 * Large units go first, so that no thread is left with one last. The others go in the order of the
 * file, where neighbours share pages.
 */
static int compare_tasks(const void *first, const void *second)
{
    const struct lazy_unit *a = ((const struct task *)first)->lazy;
    const struct lazy_unit *b = ((const struct task *)second)->lazy;
    int order = compare_u64(size_of(b) / LARGE_UNIT, size_of(a) / LARGE_UNIT);
    return order ? order : compare_u64(a->offset, b->offset);
}

/* One for each different address, in order. NULL if out of memory. */
static struct spot *list_spots(struct batch *batch, const struct task *task, size_t *count)
{
    struct spot *room = pool_allocate(&batch->reader->pool, task->address_count * sizeof *room);
    if (!room)
        return NULL;
    struct spot *end = room + task->address_count, *first = end;
    for (uint32_t id = task->last_run; id != NO_ID; id = batch->runs.items[id].previous) {
        const struct run *run = &batch->runs.items[id];
        for (size_t i = run->count; i--;)
            if (first == end || first->row.address != run->addresses[i].key)
                *--first = (struct spot){
                    .row.address = run->addresses[i].key, .scope = NO_ID, .function = NO_ID};
    }
    *count = (size_t)(end - first);
    return first;
}

static bool try_sketch(struct batch *batch, const struct task *task)
{
    if (task->last_run == NO_ID || atomic_exchange(&task->lazy->was_sketched, true))
        return false;
    size_t count;
    struct spot *spots = list_spots(batch, task, &count);
    return spots && reader_sketch(batch->reader, task->lazy, spots, count);
}

static void run_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct batch *batch = context;
    const struct task *task = &batch->tasks.items[index];
    if (!try_sketch(batch, task))
        reader_decode(batch->reader, task->lazy);
    uint64_t size = size_of(task->lazy), done = atomic_fetch_add(&batch->size_done, size) + size;
    if (done >= RELEASE_INTERVAL && (done % RELEASE_INTERVAL < size || done == batch->size))
        sections_release_pages(&batch->reader->catalog.sections);
}

static void batch_run(struct batch *batch)
{
    vector_sort(&batch->tasks, compare_tasks);
    unsigned threads =
        (unsigned)min_u64(batch->reader->host.threads, 1 + batch->size / WORTH_A_THREAD);
    parallel_for(threads, batch->tasks.count, run_task, batch);
    vector_free(&batch->tasks);
    vector_free(&batch->runs);
    id_map_free(&batch->tasks_by_unit);
}

/* The unit that will be asked first, or NULL. Lowers `*end` to where another may be. */
static struct lazy_unit *favourite_at(struct dwarf_reader *reader, uint64_t address, uint64_t *end)
{
    const struct region *region = layout_region_at(reader->host.layout, address);
    if (!region || !region->is_code) {
        *end = region ? region->end : address;
        return NULL;
    }
    for (enum tier_id id = 0; id < TIER_COUNT; id++) {
        struct tier *tier = reader_tier(reader, id);
        uint32_t favourite = span_map_find(&tier->claims.favourites, address, end);
        if (favourite != NO_ID)
            return reader_unit(reader, tier, favourite);
    }
    return NULL;
}

static bool is_answered(struct lazy_unit *lazy, struct run run)
{
    const struct unit_code *sketch = lazy ? reader_sketch_of(lazy) : NULL;
    for (size_t i = 0; sketch && i < run.count; i++)
        if (!unit_code_spot_at(sketch, run.addresses[i].key))
            return false;
    return sketch != NULL;
}

void dwarf_reader_prepare(struct dwarf_reader *reader, const keyed_list *addresses)
{
    struct batch batch = {.reader = reader};
    for (size_t first = 0; first < addresses->count;) {
        struct run run = {addresses->items + first, 1, NO_ID};
        uint64_t end = UINT64_MAX;
        struct lazy_unit *lazy = favourite_at(reader, run.addresses->key, &end);
        while (++first < addresses->count && addresses->items[first].key < end)
            run.count++;
        struct task *task = is_answered(lazy, run) ? NULL : task_for(&batch, lazy);
        run.previous = task ? task->last_run : NO_ID;
        if (task && vector_push(&batch.runs, run)) {
            task->last_run = (uint32_t)batch.runs.count - 1;
            task->address_count += run.count;
        }
    }
    batch_run(&batch);
}

void dwarf_reader_prepare_all(struct dwarf_reader *reader)
{
    struct batch batch = {.reader = reader};
    struct tier *roots = reader_tier(reader, TIER_ROOTS);
    for (uint32_t i = 0; i < roots->claims.unit_offsets.count; i++)
        task_for(&batch, reader_unit(reader, roots, i));
    batch_run(&batch);
}
