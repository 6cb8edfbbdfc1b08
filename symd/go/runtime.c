#include "symd/go/runtime.h"

#include "symd/elf/segments.h"
#include "symd/elf/tables.h"

/* Places in the runtime's "moduledata". */
enum {
    WORD_HEADER = 0,
    WORD_NAMES = 1,
    WORD_LAST_ADDRESS = 21,
    WORD_TEXT = 22,
    WORD_EARLIEST_DATA = 38, /* releases add fields before that of the functions' data */
    WORD_COUNT = 48,
};

enum {
    MOST_CANDIDATES = 8,
    CONVINCING_CALLS = 32
};

struct search {
    struct elf_file *file;
    struct go_runtime *runtime;
    uint64_t header_address;
    VECTOR(uint64_t) candidates; /* the addresses of words that point to the header */
    uint64_t record_address;
    uint64_t words[WORD_COUNT];
};

/* A position-independent program may keep its pointers only in its relocations. */
static void each_relocated_word(struct search *search,
                                void (*visit)(struct search *search, uint64_t address,
                                              uint64_t value))
{
    struct elf_file *file = search->file;
    HOLD_LOCK(&file->libelf_lock);
    vector_each(section, &file->sections) {
        if (!(section->header.sh_flags & SHF_ALLOC))
            continue;
        struct elf_relocations table = elf_relocations_open(file, section);
        struct elf_relocation relocation;
        while (table.has_addends && elf_relocations_next(&table, &relocation))
            if (!relocation.symbol)
                visit(search, relocation.offset, relocation.addend);
    }
}

static void note_candidate(struct search *search, uint64_t address, uint64_t value)
{
    if (value == search->header_address && search->candidates.count < search->candidates.capacity)
        search->candidates.items[search->candidates.count++] = address;
}

static void note_word(struct search *search, uint64_t address, uint64_t value)
{
    uint64_t index = (address - search->record_address) / search->file->address_size;
    if (index < WORD_COUNT)
        search->words[index] = value;
}

static void each_word(struct search *search, uint64_t address, uint64_t most,
                      void (*visit)(struct search *search, uint64_t address, uint64_t value))
{
    unsigned size = search->file->address_size;
    struct cursor cursor = elf_file_cursor(search->file, elf_bytes_at(search->file, address));
    for (; most-- && cursor_left(&cursor) >= size; address += size)
        visit(search, address, cursor_uint(&cursor, size));
}

static bool find_record(struct search *search)
{
    vector_each(segment, &search->file->program_headers)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            each_word(search, round_up(segment->p_vaddr, search->file->address_size), UINT64_MAX,
                      note_candidate);
    if (!search->candidates.count)
        each_relocated_word(search, note_candidate);
    vector_each(candidate, &search->candidates) {
        search->record_address = *candidate;
        each_word(search, *candidate, WORD_COUNT, note_word);
        each_relocated_word(search, note_word);
        if (search->words[WORD_NAMES] ==
            search->header_address + search->runtime->header.names_offset)
            return true;
    }
    return false;
}

/* Whether the functions' first inlined calls make sense if their data is here. */
static bool is_function_data(const struct go_header *header, struct bytes data)
{
    for (uint32_t i = 0, tested = 0; i < header->function_count && tested < CONVINCING_CALLS; i++) {
        struct go_function function;
        struct go_inlined_call call;
        if (!go_function_read(&function, header, i) || function.inlined_calls == UINT32_MAX)
            continue;
        /* Zeros would pass for the first name. */
        if (!go_inlined_call_read(&call, header, data, &function, 0) ||
            call.name == string_at(header->names, 0))
            return false;
        tested++;
    }
    return true;
}

static bool is_in_order(const struct go_header *header)
{
    for (uint32_t i = 0; i < header->function_count; i++)
        if (go_function_start(header, i) > go_function_start(header, i + 1))
            return false;
    return true;
}

static enum go_search read_record(struct search *search)
{
    struct go_runtime *runtime = search->runtime;
    const struct go_header *header = &runtime->header;
    if (!find_record(search) || !is_in_order(header))
        return GO_SEARCH_DAMAGED;
    runtime->text = search->words[WORD_TEXT];
    uint32_t size = go_function_start(header, header->function_count);
    /* Where a linker has parted the text into several sections, offsets follow other rules. */
    if (search->words[WORD_LAST_ADDRESS] != runtime->text + size ||
        elf_bytes_at(search->file, runtime->text).size < size)
        return GO_SEARCH_ABSENT;
    for (size_t word = WORD_EARLIEST_DATA; word < WORD_COUNT; word++) {
        runtime->function_data = elf_bytes_at(search->file, search->words[word]);
        if (is_function_data(header, runtime->function_data))
            return GO_SEARCH_FOUND;
    }
    return GO_SEARCH_DAMAGED;
}

enum go_search go_runtime_find(struct go_runtime *runtime, struct elf_file *file)
{
    /* A C linker merges the second into the third. */
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    const struct elf_section *section = NULL;
    for (size_t i = 0; !section && i < COUNT_OF(homes); i++)
        section = elf_file_section(file, homes[i]);
    struct bytes stored = elf_file_stored_bytes(file, section);
    for (struct cursor cursor = cursor_at(stored, 0, false); section && cursor_left(&cursor);
         cursor_skip(&cursor, file->address_size)) {
        if (!go_header_read(&runtime->header, file,
                            (struct bytes){cursor.at, cursor_left(&cursor)}))
            continue;
        uint64_t room[MOST_CANDIDATES];
        struct search search = {file, runtime,
                                section->header.sh_addr + (uint64_t)(cursor.at - stored.data),
                                .candidates = {room, 0, COUNT_OF(room)}};
        return read_record(&search);
    }
    return GO_SEARCH_ABSENT;
}
