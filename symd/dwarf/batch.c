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

enum {
    LARGEST_SKELETON = 128
};

/* So many need only a small part of the sections, which is cheap to inflate a second time. */
enum {
    FEW_ADDRESSES = 16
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

typedef VECTOR(struct run) run_list;

struct task {
    uint32_t claimant;
    uint32_t last_run; /* NO_ID for all of the unit */
    uint64_t size;
    size_t address_count;
};

/* The units of one tier. No task touches its unit before it runs, as page faults are slow. */
struct batch {
    struct dwarf_reader *reader;
    struct tier *tier;
    struct side_job side_jobs[2]; /* the caller's, and building the next tier */
    VECTOR(struct task) tasks;
    run_list runs;
    struct id_map tasks_by_offset;
    uint64_t size;
    _Atomic uint64_t size_done;
};

/* A guess: up to the tier's next unit. */
static uint64_t size_of(const struct batch *batch, uint32_t claimant)
{
    const struct claims *claims = &batch->tier->claims;
    uint64_t start = claims->unit_offsets.items[claimant];
    uint64_t end = batch->reader->catalog.sections.bytes[SECTION_INFO].size;
    if (claimant + 1 < claims->unit_offsets.count)
        end = min_u64(end, claims->unit_offsets.items[claimant + 1]);
    /* A skeleton is tiny, but stands for a whole unit. */
    return start < end && end - start > LARGEST_SKELETON ? end - start : WORTH_A_THREAD;
}

static struct lazy_unit *unit_if_known(const struct batch *batch, uint32_t claimant)
{
    return atomic_load_explicit(&batch->tier->units[claimant], memory_order_acquire);
}

/* NULL if there is nothing to do. What does not fit in the batch is decoded when it is asked. */
static struct task *task_for(struct batch *batch, uint32_t claimant)
{
    struct lazy_unit *lazy = unit_if_known(batch, claimant);
    uint64_t key = ~batch->tier->claims.unit_offsets.items[claimant];
    if (!key || (lazy && once_is_done(&lazy->decoded)))
        return NULL;
    uint32_t *id = id_map_slot(&batch->tasks_by_offset, key);
    if (id && *id == NO_ID &&
        vector_push(&batch->tasks, {claimant, NO_ID, size_of(batch, claimant), 0})) {
        *id = (uint32_t)batch->tasks.count - 1;
        batch->size += vector_last(&batch->tasks)->size;
    }
    return id && *id != NO_ID ? &batch->tasks.items[*id] : NULL;
}

/*
 * Large units go first, so that no thread is left with one last. The others go in the order of the
 * file, where neighbours share pages.
 */
static int compare_tasks(const void *first, const void *second)
{
    const struct task *a = first, *b = second;
    int order = compare_u64(b->size / LARGE_UNIT, a->size / LARGE_UNIT);
    return order ? order : compare_u64(a->claimant, b->claimant);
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
            if (first == end || first->address != run->addresses[i].key)
                *--first = (struct spot){
                    .address = run->addresses[i].key, .scope = NO_ID, .function = NO_ID};
    }
    *count = (size_t)(end - first);
    return first;
}

static bool try_sketch(struct batch *batch, const struct task *task, struct lazy_unit *lazy)
{
    if (task->last_run == NO_ID || atomic_exchange(&lazy->was_sketched, true))
        return false;
    size_t count;
    struct spot *spots = list_spots(batch, task, &count);
    return spots && reader_sketch(batch->reader, lazy, spots, count);
}

static void run_task(struct batch *batch, const struct task *task)
{
    struct lazy_unit *lazy = reader_unit(batch->reader, batch->tier, task->claimant);
    if (lazy && !once_is_done(&lazy->decoded) && !try_sketch(batch, task, lazy))
        reader_decode(batch->reader, lazy);
    uint64_t before = atomic_fetch_add(&batch->size_done, task->size);
    sections_note_progress(&batch->reader->catalog.sections, before, before + task->size,
                           batch->size);
}

static void run_side_job_or_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct batch *batch = context;
    if (index >= COUNT_OF(batch->side_jobs))
        run_task(batch, &batch->tasks.items[index - COUNT_OF(batch->side_jobs)]);
    else if (batch->side_jobs[index].run)
        batch->side_jobs[index].run(batch->side_jobs[index].context);
}

static void batch_run(struct batch *batch)
{
    const struct sections *sections = &batch->reader->catalog.sections;
    if (batch->size > sections->bytes[SECTION_INFO].size / 2) /* quicker than unit by unit */
        sections_need_all_units(sections);
    vector_sort(&batch->tasks, compare_tasks);
    unsigned threads =
        (unsigned)min_u64(batch->reader->host.threads, 1 + batch->size / WORTH_A_THREAD);
    size_t job_count = batch->tasks.count;
    for (size_t i = 0; i < COUNT_OF(batch->side_jobs); i++)
        job_count += batch->side_jobs[i].run != NULL;
    if (batch->tasks.count)
        parallel_for((unsigned)min_u64(threads, job_count),
                     batch->tasks.count + COUNT_OF(batch->side_jobs), run_side_job_or_task, batch);
    vector_free(&batch->tasks);
    vector_free(&batch->runs);
    id_map_free(&batch->tasks_by_offset);
}

static bool is_answered(struct lazy_unit *lazy, struct run run)
{
    const struct unit_code *sketch = lazy ? reader_sketch_of(lazy) : NULL;
    for (size_t i = 0; sketch && i < run.count; i++)
        if (!unit_code_spot_at(sketch, run.addresses[i].key))
            return false;
    return sketch != NULL;
}

static void add_run(struct batch *batch, uint32_t claimant, struct run run)
{
    if (is_answered(unit_if_known(batch, claimant), run))
        return;
    struct task *task = task_for(batch, claimant);
    run.previous = task ? task->last_run : NO_ID;
    if (task && vector_push(&batch->runs, run)) {
        task->last_run = (uint32_t)batch->runs.count - 1;
        task->address_count += run.count;
    }
}

/* Takes from the start of a run the addresses that lie before `end`, and at least one. */
static struct run take_before(struct run *rest, uint64_t end)
{
    struct run run = {rest->addresses, 1, NO_ID};
    while (run.count < rest->count && run.addresses[run.count].key < end)
        run.count++;
    rest->addresses += run.count;
    rest->count -= run.count;
    return run;
}

/* Gives each address to the unit that will be asked first, or else leaves it for the next tier. */
static void deal(struct batch *batch, struct run rest, run_list *unclaimed)
{
    while (rest.count) {
        uint64_t end = UINT64_MAX;
        uint32_t favourite =
            span_map_find(&batch->tier->claims.favourites, rest.addresses->key, &end);
        if (favourite != NO_ID)
            add_run(batch, favourite, take_before(&rest, end));
        else if (reader_has_stub_at(batch->reader, rest.addresses->key, &end))
            take_before(&rest, end);
        else if (!vector_push(unclaimed, take_before(&rest, end)))
            return;
    }
}

static run_list runs_in_code(const struct layout *layout, const keyed_list *addresses)
{
    run_list runs = {0};
    for (struct run rest = {addresses->items, addresses->count, NO_ID}; rest.count;) {
        const struct region *region = layout_region_at(layout, rest.addresses->key);
        struct run run = take_before(&rest, region ? region->end : 0);
        if (region && region->is_code && !vector_push(&runs, run))
            break;
    }
    return runs;
}

static void claim_by_roots(void *reader)
{
    reader_tier(reader, TIER_ROOTS);
}

void dwarf_reader_prepare(struct dwarf_reader *reader, const keyed_list *addresses,
                          struct side_job side_job)
{
    AUTO_VECTOR run_list runs = runs_in_code(reader->host.layout, addresses);
    if (runs.count)
        dwarf_reader_load(reader, addresses->count <= FEW_ADDRESSES);
    for (enum tier_id id = 0; id < TIER_COUNT && runs.count; id++) {
        struct batch batch = {
            .reader = reader, .tier = reader_tier(reader, id), .side_jobs = {side_job}};
        run_list unclaimed = {0};
        vector_each(run, &runs)
            deal(&batch, *run, &unclaimed);
        if (unclaimed.count && id == TIER_HINTS)
            batch.side_jobs[1] = (struct side_job){claim_by_roots, reader};
        batch_run(&batch);
        vector_free(&runs);
        runs = unclaimed;
    }
}

void dwarf_reader_prepare_all(struct dwarf_reader *reader, struct side_job side_job)
{
    struct batch batch = {
        .reader = reader, .tier = reader_tier(reader, TIER_ROOTS), .side_jobs = {side_job}};
    for (uint32_t i = 0; i < batch.tier->claims.unit_offsets.count; i++)
        task_for(&batch, i);
    batch_run(&batch);
}
