#include "symd/dwarf/sections.h"

#include "symd/base/parallel.h"
#include "symd/dwarf/form.h"

/* Below this, starting a thread costs more than inflating. */
enum {
    WORTH_A_THREAD = 64 << 10
};

enum {
    RELEASE_INTERVAL = 6 << 20
};

static const struct {
    const char *plain;
    const char *split;
} names[SECTION_COUNT] = {
    [SECTION_INFO] = {".debug_info", ".debug_info.dwo"},
    [SECTION_STRINGS] = {".debug_str", ".debug_str.dwo"},
    [SECTION_LINE] = {".debug_line", NULL},
    [SECTION_RANGES] = {".debug_ranges", NULL},
    [SECTION_RANGE_LISTS] = {".debug_rnglists", ".debug_rnglists.dwo"},
    [SECTION_ABBREVIATIONS] = {".debug_abbrev", ".debug_abbrev.dwo"},
    [SECTION_STRING_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
    [SECTION_ADDRESSES] = {".debug_addr", NULL},
    [SECTION_LINE_STRINGS] = {".debug_line_str", NULL},
    [SECTION_ADDRESS_HINTS] = {".debug_aranges", NULL},
    [SECTION_PACKAGE_INDEX] = {NULL, ".debug_cu_index"},
};

struct loading {
    struct sections *sections;
    struct section_wishes wishes;
    struct elf_section *found[SECTION_COUNT];
    const char *problems[SECTION_COUNT];
    size_t first_left;
};

static size_t compressed_size(const struct elf_section *section)
{
    return section && elf_section_is_compressed(section)
               ? min_u64(section->header.sh_size, UINT32_MAX)
               : 0;
}

static void load_as(struct loading *loading, size_t id, struct section_wishes wishes)
{
    struct sections *sections = loading->sections;
    struct elf_section *section = loading->found[id];
    wishes.is_sparing = id <= SECTION_LINE && loading->wishes.is_sparing;
    loading->problems[id] =
        elf_section_load_as(sections->elf, section, wishes, &sections->bytes[id]);
    sections->on_demand[id] = section && wishes.is_sparing ? section->inflation : NULL;
}

/* Only the units gain from more threads; the strings' copies never die out. */
static void load_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct loading *loading = context;
    load_as(loading, loading->first_left + index, (struct section_wishes){.threads = 1});
}

static void load_rest(struct loading *loading, unsigned threads)
{
    unsigned large = 0;
    for (size_t id = loading->first_left; id < SECTION_COUNT; id++)
        large += compressed_size(loading->found[id]) > WORTH_A_THREAD;
    parallel_for((unsigned)min_u64(threads, large), SECTION_COUNT - loading->first_left, load_one,
                 loading);
    loading->first_left = SECTION_COUNT;
}

/* They are about a quarter of the work. */
static void load_beside_units(void *context)
{
    struct loading *loading = context;
    load_rest(loading, (unsigned)divide_up(loading->wishes.threads, 4));
}

static void load_units_in_pieces(struct loading *loading)
{
    struct section_wishes wishes = {loading->wishes.threads,
                                    .side_job = {load_beside_units, loading}};
    loading->first_left = SECTION_INFO + 1;
    for (size_t id = loading->first_left; id < SECTION_COUNT; id++)
        wishes.side_job_size += compressed_size(loading->found[id]);
    load_as(loading, SECTION_INFO, wishes);
}

bool sections_are_slow_to_load(const struct elf_file *elf)
{
    const uint64_t slow_size = 512 << 10; /* some milliseconds */
    const struct elf_section *units = elf_file_section(elf, names[SECTION_INFO].plain);
    return units && elf_section_is_compressed(units) && units->header.sh_size >= slow_size;
}

bool sections_may_be_spared(const struct elf_file *elf)
{
    /* Without hints, finding an address means reading the start of every unit. */
    return elf_file_section(elf, names[SECTION_ADDRESS_HINTS].plain) &&
           elf_section_is_large_stream(elf, elf_file_section(elf, names[SECTION_INFO].plain));
}

void sections_load(struct sections *sections, struct elf_file *elf, bool is_split,
                   struct section_wishes wishes)
{
    *sections = (struct sections){.elf = elf, .is_split = is_split};
    struct loading loading = {sections, .wishes = wishes};
    for (size_t id = 0; id < SECTION_COUNT; id++) {
        const char *name = is_split ? names[id].split : names[id].plain;
        loading.found[id] = name ? elf_file_section(elf, name) : NULL;
    }
    if (elf_section_is_shared_out(elf, loading.found[SECTION_INFO], wishes.threads))
        load_units_in_pieces(&loading);
    load_rest(&loading, wishes.threads);

    for (size_t id = SECTION_COUNT; id--;) {
        if (loading.problems[id]) {
            sections->failed_name = loading.found[id]->name;
            sections->problem = loading.problems[id];
        }
    }
    /* string_table() reads the end, which may not be inflated yet. */
    sections_string(sections, sections->bytes[SECTION_STRINGS].size - 1);
    sections->bytes[SECTION_STRINGS] = string_table(sections->bytes[SECTION_STRINGS]);
    sections->bytes[SECTION_LINE_STRINGS] = string_table(sections->bytes[SECTION_LINE_STRINGS]);
}

static void need(const struct sections *sections, enum section_id id, uint64_t offset,
                 uint64_t size)
{
    if (sections->on_demand[id])
        inflation_need(sections->on_demand[id], offset, size);
}

void sections_need_all_units(const struct sections *sections)
{
    need(sections, SECTION_INFO, 0, UINT64_MAX);
}

struct cursor sections_contribution(const struct sections *sections, enum section_id id,
                                    uint64_t offset)
{
    const uint64_t longest_length = 12;
    struct cursor start = sections_cursor(sections, id, offset), rest = start;
    if (sections->on_demand[id]) {
        need(sections, id, offset, longest_length);
        read_initial_length(&rest, &(uint8_t){0});
        need(sections, id, offset, (uint64_t)(rest.at - start.at) + sizeof(uint32_t));
    }
    return start;
}

void sections_note_progress(const struct sections *sections, uint64_t before, uint64_t after,
                            uint64_t total)
{
    if (after < RELEASE_INTERVAL ||
        (before / RELEASE_INTERVAL == after / RELEASE_INTERVAL && after < total))
        return;
    static const enum section_id read_once[] = {SECTION_INFO, SECTION_LINE, SECTION_RANGES,
                                                SECTION_RANGE_LISTS, SECTION_ABBREVIATIONS};
    for (size_t i = 0; i < COUNT_OF(read_once); i++)
        elf_file_release_pages(sections->elf, sections->bytes[read_once[i]]);
}
