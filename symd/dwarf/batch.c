/* Decoding ahead, on all threads, the units that a batch of addresses will need. */
#include "symd/base/parallel.h"
#include "symd/dwarf/reader_parts.h"

/* Less .debug_info than this decodes sooner than a thread starts. */
enum {
    WORTH_A_THREAD = 64 << 10
};

/* After this much of it, its pages are given back: they would be most of our memory. */
enum {
    RELEASE_INTERVAL = 16 << 20
};

/* About a millisecond of work. */
enum {
    LARGE_UNIT = 512 << 10
};

struct batch {
    struct dwarf_reader *reader;
    VECTOR(struct lazy_unit *) units;
    uint64_t size;
    _Atomic uint64_t size_done;
};

static uint64_t size_of(const struct lazy_unit *lazy)
{
    /* A skeleton is tiny, but stands for a whole unit. */
    return lazy->unit->split_name ? WORTH_A_THREAD : lazy->unit->end - lazy->unit->root_offset;
}

/* A unit that does not fit in the batch is simply decoded later, when it is asked. */
static void batch_add(struct batch *batch, struct lazy_unit *lazy)
{
    if (lazy && !once_is_done(&lazy->decoded) && vector_push(&batch->units, lazy))
        batch->size += size_of(lazy);
}

/*
 * Large units go first, so that no thread is left with one last. The others go in the order of the
 * file, where neighbours share pages.
 */
static int compare_units(const void *first, const void *second)
{
    const struct lazy_unit *a = *(struct lazy_unit *const *)first;
    const struct lazy_unit *b = *(struct lazy_unit *const *)second;
    int order = compare_u64(size_of(b) / LARGE_UNIT, size_of(a) / LARGE_UNIT);
    return order ? order : compare_u64(a->offset, b->offset);
}

static void decode_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct batch *batch = context;
    struct lazy_unit *lazy = batch->units.items[index];
    reader_decode(batch->reader, lazy);
    uint64_t done = atomic_fetch_add(&batch->size_done, size_of(lazy)) + size_of(lazy);
    if (done >= RELEASE_INTERVAL &&
        (done % RELEASE_INTERVAL < size_of(lazy) || done == batch->size))
        sections_release_pages(&batch->reader->catalog.sections);
}

static void batch_run(struct batch *batch)
{
    vector_sort(&batch->units, compare_units);
    unsigned threads =
        (unsigned)min_u64(batch->reader->host.threads, 1 + batch->size / WORTH_A_THREAD);
    parallel_for(threads, batch->units.count, decode_task, batch);
    vector_free(&batch->units);
}

void dwarf_reader_prepare(struct dwarf_reader *reader, const keyed_list *addresses)
{
    struct batch batch = {.reader = reader};
    uint64_t end = 0; /* of the addresses that the last claim found holds for */
    vector_each(address, addresses) {
        if (address->key < end || !layout_is_code(reader->host.layout, address->key))
            continue;
        end = UINT64_MAX;
        for (enum tier_id id = 0; id < TIER_COUNT; id++) {
            struct tier *tier = reader_tier(reader, id);
            uint32_t favourite = span_map_find(&tier->claims.favourites, address->key, &end);
            if (favourite == NO_ID)
                continue;
            /* A claimant that was met before is decoded already, or in some thread's batch. */
            if (!atomic_load_explicit(&tier->units[favourite], memory_order_relaxed))
                batch_add(&batch, reader_unit(reader, tier, favourite));
            break;
        }
    }
    batch_run(&batch);
}

void dwarf_reader_prepare_all(struct dwarf_reader *reader)
{
    struct batch batch = {.reader = reader};
    struct tier *roots = reader_tier(reader, TIER_ROOTS);
    for (uint32_t i = 0; i < roots->claims.unit_offsets.count; i++)
        batch_add(&batch, reader_unit(reader, roots, i));
    batch_run(&batch);
}
