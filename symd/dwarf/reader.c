/* Which unit answers for an address, and decoding each unit once. */
#include "symd/dwarf/reader_parts.h"

/* Keeps the lowest offset, so that the report does not depend on which thread came first. */
void reader_note_problem(struct dwarf_reader *reader, uint64_t offset, const char *problem)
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

static void open_catalog(struct dwarf_reader *reader, struct catalog *catalog, struct elf_file *elf,
                         bool is_sparing)
{
    catalog_init(catalog, elf, false,
                 (struct section_wishes){reader->host.threads, .is_sparing = is_sparing});
    if (!catalog->sections.problem)
        return;
    HOLD_LOCK(&reader->lock);
    reader->trouble.out_of_memory |= catalog->sections.problem == elf_out_of_memory;
    reader->trouble.bad_section = catalog->sections.failed_name;
    reader->trouble.bad_section_file = elf->path;
    reader->trouble.section_problem = catalog->sections.problem;
    atomic_store(&reader->has_trouble, true);
}

void dwarf_reader_load(struct dwarf_reader *reader, bool is_for_few)
{
    if (!once_begin(&reader->loaded))
        return;
    const struct dwarf_sources *sources = &reader->host.sources;
    bool is_sparing = is_for_few && sections_may_be_spared(sources->main);
    open_catalog(reader, &reader->catalog, sources->main, is_sparing);
    if (sources->supplement) {
        open_catalog(reader, &reader->supplement, sources->supplement, is_sparing);
        reader->catalog.supplement = &reader->supplement;
        reader->catalog.sections.supplement = &reader->supplement.sections;
    }
    once_end(&reader->loaded);
}

bool dwarf_reader_may_load_ahead(const struct dwarf_reader *reader)
{
    return !once_is_done(&reader->loaded) && !sections_may_be_spared(reader->host.sources.main);
}

struct dwarf_reader *dwarf_reader_new(const struct dwarf_host *host)
{
    struct dwarf_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->host = *host;
    reader->split_files.host = &reader->host;
    for (size_t i = 0; i < PLT_SECTION_COUNT; i++) {
        const struct elf_section *section = plt_section(host->sources.main, i);
        if (section)
            reader->stubs[i] = (struct region){
                section->header.sh_addr, section->header.sh_addr + section->header.sh_size, true};
    }
    if (!sections_are_slow_to_load(host->sources.main))
        dwarf_reader_load(reader, false);
    return reader;
}

static void release_unit(struct lazy_unit *lazy)
{
    struct unit_code *codes[] = {lazy->code, lazy->sketch};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i])
            unit_code_free(codes[i]);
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

bool reader_has_stub_at(const struct dwarf_reader *reader, uint64_t address, uint64_t *end)
{
    for (const struct region *stubs = reader->stubs; stubs < reader->stubs + PLT_SECTION_COUNT;
         stubs++) {
        if (address >= stubs->end)
            continue;
        *end = min_u64(*end, address < stubs->start ? stubs->start : stubs->end);
        if (address >= stubs->start)
            return true;
    }
    return false;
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
        reader_note_problem(reader, damaged_offset, problem);
}

struct tier *reader_tier(struct dwarf_reader *reader, enum tier_id id)
{
    struct tier *tier = &reader->tiers[id];
    if (once_begin(&tier->built)) {
        dwarf_reader_load(reader, false);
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

struct lazy_unit *reader_unit(struct dwarf_reader *reader, struct tier *tier, uint32_t claimant)
{
    struct lazy_unit *lazy = atomic_load_explicit(&tier->units[claimant], memory_order_acquire);
    if (lazy)
        return lazy;
    const struct unit *unit =
        catalog_unit_at(&reader->catalog, tier->claims.unit_offsets.items[claimant]);
    lazy = unit ? find_or_add_unit(reader, unit) : NULL;
    if (!lazy)
        reader_note_problem(reader, 0, elf_out_of_memory);
    atomic_store_explicit(&tier->units[claimant], lazy, memory_order_release);
    return lazy;
}

/* NULL if out of memory. */
static struct unit_code *decode(struct dwarf_reader *reader, const struct lazy_unit *lazy,
                                struct spot *spots, size_t spot_count)
{
    struct unit_code *code = pool_allocate(&reader->pool, sizeof *code);
    if (!code)
        return NULL;
    *code = (struct unit_code){.spots = spots, .spot_count = spot_count};
    unit_decode(code, &reader->host, &reader->catalog, &reader->split_files, lazy->unit,
                &reader->pool);
    if (code->lacks_file)
        note_missing_file(reader, lazy->unit);
    reader->bytes_outside_pool += sizeof *lazy + arena_size(&code->arena);
    return code;
}

const struct unit_code *reader_decode(struct dwarf_reader *reader, struct lazy_unit *lazy)
{
    static const struct unit_code no_room = {.problem = elf_out_of_memory};
    if (once_begin(&lazy->decoded)) {
        lazy->code = decode(reader, lazy, NULL, 0);
        const char *problem = (lazy->code ? lazy->code : &no_room)->problem;
        if (problem)
            reader_note_problem(reader, lazy->offset, problem);
        once_end(&lazy->decoded);
    }
    return lazy->code ? lazy->code : &no_room;
}

bool reader_sketch(struct dwarf_reader *reader, struct lazy_unit *lazy, struct spot *spots,
                   size_t count)
{
    /* Where 0 is real code, only all the functions together tell which were discarded. */
    struct unit_code *sketch =
        reader->host.is_function_at_zero ? NULL : decode(reader, lazy, spots, count);
    if (!sketch || sketch->problem)
        return false;
    atomic_store_explicit(&lazy->sketch, sketch, memory_order_release);
    for (size_t i = 0; i < count; i++)
        if (spots[i].scope == NO_ID)
            return false;
    return true;
}

static struct dwarf_answer answer_of_spot(const struct unit_code *code, const struct spot *spot)
{
    return (struct dwarf_answer){code,
                                 spot->scope == NO_SCOPE ? NULL : &code->scopes.items[spot->scope],
                                 spot->row_distance == NO_ID ? NULL : &spot->position,
                                 spot->address - spot->row_distance,
                                 spot->address + 1,
                                 spot};
}

/* Whether the claimant describes the address. A damaged one is remembered, in case none does. */
static bool ask(struct dwarf_reader *reader, struct tier *tier, uint32_t claimant, uint64_t address,
                struct dwarf_answer *answer)
{
    struct lazy_unit *lazy = reader_unit(reader, tier, claimant);
    if (!lazy)
        return false;
    const struct unit_code *code = reader_sketch_of(lazy);
    const struct spot *spot = code ? unit_code_spot_at(code, address) : NULL;
    if (spot) {
        bool is_described = spot->scope != NO_SCOPE || spot->row_distance != NO_ID;
        if (is_described)
            *answer = answer_of_spot(code, spot);
        answer->end = address + 1;
        return is_described;
    }
    code = reader_decode(reader, lazy);
    if (code->problem) {
        answer->code = code;
        return false;
    }
    answer->scope = unit_code_scope_at(code, address, &answer->end);
    const struct line_row *row = unit_code_row_at(code, address, &answer->end);
    if (row) {
        answer->position = &row->position;
        answer->row_address = row->address;
    }
    if (answer->scope || row)
        answer->code = code;
    return answer->scope || row;
}

struct dwarf_answer dwarf_reader_find(struct dwarf_reader *reader, uint64_t address)
{
    struct dwarf_answer answer = {.end = UINT64_MAX};
    for (enum tier_id id = 0; id < TIER_COUNT; id++) {
        if (id == TIER_ROOTS && reader_has_stub_at(reader, address, &answer.end))
            break;
        struct tier *tier = reader_tier(reader, id);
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

void dwarf_reader_find_next(struct dwarf_reader *reader, uint64_t address,
                            struct dwarf_answer *answer)
{
    const struct unit_code *code = answer->code;
    const struct spot *next = answer->spot ? answer->spot + 1 : NULL;
    bool is_next = next && next < code->spots + code->spot_count && next->address == address &&
                   next->scope < NO_SCOPE;
    *answer = is_next ? answer_of_spot(code, next) : dwarf_reader_find(reader, address);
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
