#include "symd/dwarf/reader.h"

#include "symd/dwarf/claims.h"

#include <base/map.h>
#include <base/parallel.h>

/* Less .debug_info than this decodes sooner than a thread starts. */
enum {
    WORTH_A_THREAD = 64 << 10
};

/* After this much of it, its pages are given back: they would be most of our memory. */
enum {
    RELEASE_INTERVAL = 16 << 20
};

struct lazy_unit {
    struct once decoded;
    struct unit_code code;
    const struct unit *unit;
    uint64_t offset;
    UT_hash_handle hh;
};

/* Hints are asked first, so that one address need not cost a visit to every unit's root. */
enum tier_id {
    TIER_HINTS,
    TIER_ROOTS,
    TIER_COUNT
};

struct tier {
    struct once built;
    struct claims claims;
    _Atomic(struct lazy_unit *) *units; /* by claimant, filled in as they are needed */
};

struct dwarf_reader {
    struct dwarf_host host;
    struct catalog catalog;
    struct catalog supplement;
    struct split_files split_files;
    struct tier tiers[TIER_COUNT];
    struct pool pool;
    _Atomic uint64_t bytes_outside_pool;

    struct once variables_listed;
    keyed_list variable_order; /* (address, place in `variables`) */
    VECTOR(const struct variable *) variables;

    pthread_mutex_t lock; /* for the rest */
    struct lazy_unit *units_by_offset;
    struct dwarf_trouble trouble;
    atomic_bool has_trouble;
};

/* Keeps the lowest offset, so that the report does not depend on which thread came first. */
static void note_problem(struct dwarf_reader *reader, uint64_t offset, const char *problem)
{
    HOLD_LOCK(&reader->lock);
    struct dwarf_trouble *trouble = &reader->trouble;
    if (problem == elf_out_of_memory) {
        trouble->out_of_memory = true;
    } else if (!trouble->unit_problem || offset < trouble->damaged_unit) {
        trouble->damaged_unit = offset;
        trouble->unit_problem = problem;
    }
    atomic_store(&reader->has_trouble, true);
}

static void note_missing_file(struct dwarf_reader *reader, const struct unit *skeleton)
{
    HOLD_LOCK(&reader->lock);
    struct dwarf_trouble *trouble = &reader->trouble;
    if (!trouble->missing_split_file || skeleton->offset < trouble->incomplete_unit) {
        trouble->incomplete_unit = skeleton->offset;
        trouble->missing_split_file = skeleton->split_name;
    }
    atomic_store(&reader->has_trouble, true);
}

static void open_catalog(struct dwarf_reader *reader, struct catalog *catalog, struct elf_file *elf)
{
    catalog_init(catalog, elf, false, reader->host.threads);
    if (!catalog->sections.problem)
        return;
    reader->trouble.out_of_memory |= catalog->sections.problem == elf_out_of_memory;
    reader->trouble.bad_section = catalog->sections.failed_name;
    reader->trouble.bad_section_file = elf->path;
    reader->trouble.section_problem = catalog->sections.problem;
    atomic_store(&reader->has_trouble, true);
}

struct dwarf_reader *dwarf_reader_new(const struct dwarf_host *host)
{
    struct dwarf_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->host = *host;
    reader->split_files.host = &reader->host;
    open_catalog(reader, &reader->catalog, host->sources.main);
    if (host->sources.supplement) {
        open_catalog(reader, &reader->supplement, host->sources.supplement);
        reader->catalog.supplement = &reader->supplement;
        reader->catalog.sections.supplement = &reader->supplement.sections;
    }
    return reader;
}

static void release_unit(struct lazy_unit *lazy)
{
    unit_code_free(&lazy->code);
    free(lazy);
}

void dwarf_reader_free(struct dwarf_reader *reader)
{
    if (!reader)
        return;
    HASH_RELEASE_ALL(reader->units_by_offset, release_unit);
    for (size_t id = 0; id < TIER_COUNT; id++) {
        claims_free(&reader->tiers[id].claims);
        free(reader->tiers[id].units);
    }
    vector_free(&reader->variable_order);
    vector_free(&reader->variables);
    split_files_free(&reader->split_files);
    catalog_free(&reader->catalog);
    catalog_free(&reader->supplement);
    pool_free(&reader->pool);
    free(reader);
}

static void build_tier(struct dwarf_reader *reader, struct tier *tier, enum tier_id id)
{
    uint64_t damaged_offset = 0;
    const char *problem = NULL;
    const struct layout *layout = reader->host.layout;
    bool ok = id == TIER_HINTS ? claims_from_hints(&tier->claims, &reader->catalog.sections, layout)
                               : claims_from_roots(&tier->claims, &reader->catalog, layout,
                                                   &damaged_offset, &problem);
    tier->units = ok ? calloc(tier->claims.unit_offsets.count + 1, sizeof *tier->units) : NULL;
    if (!tier->units) {
        claims_free(&tier->claims);
        tier->claims = (struct claims){0};
        problem = elf_out_of_memory;
    }
    if (id == TIER_HINTS) {
        reader->catalog.landmarks = tier->claims.unit_offsets.items;
        reader->catalog.landmark_count = tier->claims.unit_offsets.count;
    }
    if (problem)
        note_problem(reader, damaged_offset, problem);
}

static struct tier *get_tier(struct dwarf_reader *reader, enum tier_id id)
{
    struct tier *tier = &reader->tiers[id];
    if (once_begin(&tier->built)) {
        build_tier(reader, tier, id);
        once_end(&tier->built);
    }
    return tier;
}

static struct lazy_unit *find_or_add_unit(struct dwarf_reader *reader, const struct unit *unit)
{
    HOLD_LOCK(&reader->lock);
    struct lazy_unit *lazy;
    HASH_FIND(hh, reader->units_by_offset, &unit->offset, sizeof unit->offset, lazy);
    if (lazy || !(lazy = calloc(1, sizeof *lazy)))
        return lazy;
    lazy->unit = unit;
    lazy->offset = unit->offset;
    HASH_ADD(hh, reader->units_by_offset, offset, sizeof lazy->offset, lazy);
    if (HASH_WAS_ADDED(lazy))
        return lazy;
    free(lazy);
    return NULL;
}

static struct lazy_unit *claimant_unit(struct dwarf_reader *reader, struct tier *tier,
                                       uint32_t claimant)
{
    struct lazy_unit *lazy = atomic_load_explicit(&tier->units[claimant], memory_order_acquire);
    if (lazy)
        return lazy;
    const struct unit *unit =
        catalog_unit_at(&reader->catalog, tier->claims.unit_offsets.items[claimant]);
    lazy = unit ? find_or_add_unit(reader, unit) : NULL;
    if (!lazy)
        note_problem(reader, 0, elf_out_of_memory);
    atomic_store_explicit(&tier->units[claimant], lazy, memory_order_release);
    return lazy;
}

static const struct unit_code *decoded(struct dwarf_reader *reader, struct lazy_unit *lazy)
{
    if (once_begin(&lazy->decoded)) {
        unit_decode(&lazy->code, &reader->host, &reader->catalog, &reader->split_files, lazy->unit,
                    &reader->pool);
        if (lazy->code.problem)
            note_problem(reader, lazy->offset, lazy->code.problem);
        if (lazy->code.lacks_file)
            note_missing_file(reader, lazy->unit);
        reader->bytes_outside_pool += sizeof *lazy + arena_size(&lazy->code.arena);
        once_end(&lazy->decoded);
    }
    return &lazy->code;
}

/* Whether the claimant describes the address. A damaged one is remembered, in case none does. */
static bool ask(struct dwarf_reader *reader, struct tier *tier, uint32_t claimant, uint64_t address,
                struct dwarf_answer *answer)
{
    struct lazy_unit *lazy = claimant_unit(reader, tier, claimant);
    if (!lazy)
        return false;
    const struct unit_code *code = decoded(reader, lazy);
    answer->scope = unit_code_scope_at(code, address, &answer->end);
    answer->row = unit_code_row_at(code, address, &answer->end);
    if (answer->scope || answer->row || code->problem)
        answer->code = code;
    return answer->scope || answer->row;
}

struct dwarf_answer dwarf_reader_find(struct dwarf_reader *reader, uint64_t address)
{
    struct dwarf_answer answer = {.end = UINT64_MAX};
    for (enum tier_id id = 0; id < TIER_COUNT; id++) {
        struct tier *tier = get_tier(reader, id);
        uint32_t favourite = span_map_find(&tier->claims.favourites, address, &answer.end);
        if (favourite == NO_ID)
            continue;
        if (ask(reader, tier, favourite, address, &answer))
            return answer;
        for (uint32_t other = 0;
             (other = claims_next(&tier->claims, address, other, &answer.end)) != NO_ID; other++)
            if (other != favourite && ask(reader, tier, other, address, &answer))
                return answer;
    }
    return answer;
}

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

static int largest_first(const void *a, const void *b)
{
    return compare_u64(size_of(*(struct lazy_unit *const *)b),
                       size_of(*(struct lazy_unit *const *)a));
}

static void decode_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct batch *batch = context;
    struct lazy_unit *lazy = batch->units.items[index];
    decoded(batch->reader, lazy);
    uint64_t done = atomic_fetch_add(&batch->size_done, size_of(lazy)) + size_of(lazy);
    if (done >= RELEASE_INTERVAL &&
        (done % RELEASE_INTERVAL < size_of(lazy) || done == batch->size))
        sections_release_pages(&batch->reader->catalog.sections);
}

static void batch_run(struct batch *batch)
{
    vector_sort(&batch->units, largest_first); /* so that no thread is left with a large one last */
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
            struct tier *tier = get_tier(reader, id);
            uint32_t favourite = span_map_find(&tier->claims.favourites, address->key, &end);
            if (favourite == NO_ID)
                continue;
            /* A claimant that was met before is decoded already, or in some thread's batch. */
            if (!atomic_load_explicit(&tier->units[favourite], memory_order_relaxed))
                batch_add(&batch, claimant_unit(reader, tier, favourite));
            break;
        }
    }
    batch_run(&batch);
}

void dwarf_reader_prepare_all(struct dwarf_reader *reader)
{
    struct batch batch = {.reader = reader};
    struct tier *roots = get_tier(reader, TIER_ROOTS);
    for (uint32_t i = 0; i < roots->claims.unit_offsets.count; i++)
        batch_add(&batch, claimant_unit(reader, roots, i));
    batch_run(&batch);
}

static bool list_variables(struct dwarf_reader *reader)
{
    dwarf_reader_prepare_all(reader);
    struct tier *roots = get_tier(reader, TIER_ROOTS);
    /* Backwards, since a search finds the last of equals and the first unit's copy is the one kept.
     */
    for (uint32_t i = (uint32_t)roots->claims.unit_offsets.count; i--;) {
        struct lazy_unit *lazy = claimant_unit(reader, roots, i);
        if (!lazy)
            return false;
        const struct unit_code *code = decoded(reader, lazy);
        vector_each(variable, &code->variables) {
            struct keyed place = {variable->address, reader->variables.count};
            if (!vector_push(&reader->variables, variable) ||
                !vector_push(&reader->variable_order, place))
                return false;
        }
    }
    return keyed_sort(&reader->variable_order);
}

const struct variable *dwarf_reader_variable(struct dwarf_reader *reader, uint64_t address)
{
    if (once_begin(&reader->variables_listed)) {
        if (!list_variables(reader)) {
            reader->variable_order.count = 0;
            note_problem(reader, 0, elf_out_of_memory);
        }
        once_end(&reader->variables_listed);
    }
    const struct keyed *order = reader->variable_order.items;
    size_t passed = count_up_to(order, reader->variable_order.count, sizeof *order, address);
    return passed && order[passed - 1].key == address
               ? reader->variables.items[order[passed - 1].value]
               : NULL;
}

bool dwarf_reader_trouble(struct dwarf_reader *reader, struct dwarf_trouble *trouble)
{
    if (!atomic_load(&reader->has_trouble))
        return false;
    HOLD_LOCK(&reader->lock);
    *trouble = reader->trouble;
    return true;
}

uint64_t dwarf_reader_memory(struct dwarf_reader *reader)
{
    return pool_size(&reader->pool) + reader->bytes_outside_pool +
           split_files_memory(&reader->split_files);
}

const struct split_files *dwarf_reader_split_files(const struct dwarf_reader *reader)
{
    return &reader->split_files;
}
