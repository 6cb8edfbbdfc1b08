#include "symd/formats/core/core_file.h"

#include "symd/base/intervals.h"
#include "symd/elf/note.h"
#include "symd/formats/core/headers.h"

/* Offsets in the kernel's elf_prstatus, elf_prpsinfo and siginfo, which both machines share. */
enum {
    STATUS_SIGNAL = 12,
    STATUS_TID = 32,
    STATUS_REGISTERS = 112,
    PROCESS_PID = 24,
    PROCESS_NAME = 40,
    SIGNAL_CODE = 8,
    SIGNAL_DETAIL = 16,
};

enum {
    LINUX_SIGSTOP = 19
};

bool is_core_file(struct bytes start)
{
    struct cursor cursor = cursor_at(start, EI_DATA, false);
    cursor = cursor_at(start, EI_NIDENT, cursor_u8(&cursor) == ELFDATA2MSB);
    return bytes_start_with(start, ELFMAG) && cursor_u16(&cursor) == ET_CORE;
}

static uint32_t word_at(struct bytes note, size_t offset)
{
    struct cursor cursor = cursor_at(note, offset, false);
    return cursor_u32(&cursor);
}

static bool read_registers(uint16_t machine, struct bytes status, struct registers *registers)
{
    /* Where the kernel keeps the register of each DWARF number; the last is the program counter. */
    static const uint8_t x86_places[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    const unsigned count = machine == EM_X86_64 ? COUNT_OF(x86_places) : MOST_REGISTERS + 1;
    for (unsigned i = 0; i < count; i++) {
        size_t place = machine == EM_X86_64 ? x86_places[i] : i;
        struct cursor cursor = cursor_at(status, STATUS_REGISTERS + 8 * place, false);
        registers->address = cursor_u64(&cursor);
        if (cursor.overrun)
            return false;
        if (i < MOST_REGISTERS) {
            registers->values[i] = registers->address;
            registers->known |= 1U << i;
        }
    }
    return true;
}

static bool add_thread(struct core_file *core, struct bytes status)
{
    struct core_thread thread = {.tid = (int32_t)word_at(status, STATUS_TID)};
    int signal = (uint16_t)word_at(status, STATUS_SIGNAL);
    if (!core->threads.count && signal != LINUX_SIGSTOP)
        core->signal.number = signal;
    return !read_registers(core->architecture->machine, status, &thread.registers) ||
           vector_push(&core->threads, thread);
}

static void read_signal(struct core_file *core, struct bytes note)
{
    struct core_signal *signal = &core->signal;
    struct cursor detail = cursor_at(note, SIGNAL_DETAIL, false);
    if (core->threads.count != 1 || (int)word_at(note, 0) != signal->number)
        return;
    signal->code = (int)word_at(note, SIGNAL_CODE);
    signal->sender = (int32_t)word_at(note, SIGNAL_DETAIL);
    signal->address = cursor_u64(&detail);
    signal->has_details = signal->number && !detail.overrun;
}

static void read_process(struct core_file *core, struct bytes note)
{
    struct cursor cursor = cursor_at(note, PROCESS_NAME, false);
    core->pid = (int32_t)word_at(note, PROCESS_PID);
    cursor_copy(&cursor, core->name, sizeof core->name - 1);
    cursor_copy(&cursor, core->command, sizeof core->command - 1);
    for (size_t length = strlen(core->command); length && core->command[length - 1] == ' ';)
        core->command[--length] = '\0';
}

static void read_auxiliary_vector(struct core_file *core, struct bytes note)
{
    for (struct cursor cursor = cursor_at(note, 0, false); cursor_left(&cursor);) {
        uint64_t type = cursor_u64(&cursor);
        uint64_t value = cursor_u64(&cursor);
        if (type == AT_SYSINFO_EHDR)
            core->vdso = value;
        else if (type == AT_ENTRY)
            core->entry = value;
        else if (type == AT_EXECFN)
            core->program_path = value;
    }
}

/* A count, the unit of offsets, a range and an offset for each file, and then their paths. */
static bool add_mappings(struct core_file *core, struct bytes note)
{
    struct cursor paths = cursor_at(note, 0, false);
    uint64_t count = min_u64(cursor_u64(&paths), UINT32_MAX);
    uint64_t unit = cursor_u64(&paths);
    struct cursor ranges = cursor_split(&paths, count * 3 * sizeof(uint64_t));
    while (cursor_left(&ranges) && core->mappings.count <= CORE_MOST_ENTRIES) {
        struct core_mapping mapping;
        mapping.start = cursor_u64(&ranges);
        mapping.end = cursor_u64(&ranges);
        mapping.offset = cursor_u64(&ranges) * unit;
        mapping.path = cursor_string(&paths);
        if (!paths.overrun && mapping.start < mapping.end && !vector_push(&core->mappings, mapping))
            return false;
    }
    return true;
}

/* False if out of memory. */
static bool read_note(struct core_file *core, const struct elf_note *note)
{
    if (note->type == NT_PRSTATUS)
        return add_thread(core, note->content);
    if (note->type == NT_FILE)
        return add_mappings(core, note->content);
    if (note->type == NT_SIGINFO)
        read_signal(core, note->content);
    else if (note->type == NT_PRPSINFO)
        read_process(core, note->content);
    else if (note->type == NT_AUXV)
        read_auxiliary_vector(core, note->content);
    return true;
}

static bool is_within_limits(const struct core_file *core)
{
    return max_u64(core->segments.count, max_u64(core->mappings.count, core->threads.count)) <=
           CORE_MOST_ENTRIES;
}

static bool read_notes(struct core_file *core, struct bytes bytes)
{
    struct cursor notes = cursor_at(bytes, 0, false);
    for (struct elf_note note; is_within_limits(core) && elf_next_note(&notes, &note);)
        if (elf_note_is_from(&note, "CORE") && !read_note(core, &note))
            return false;
    return true;
}

/* Segments and mappings both start with their address. */
static int compare_addresses(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool read_segments(struct core_file *core, struct elf_headers *headers, struct bytes bytes)
{
    for (Elf64_Phdr header; is_within_limits(core) && elf_headers_next(headers, &header);) {
        struct core_segment segment = {header.p_vaddr, header.p_memsz,
                                       bytes_within(bytes, header.p_offset, header.p_filesz),
                                       header.p_flags & PF_X};
        if (header.p_filesz)
            core->whole_size =
                max_u64(core->whole_size, add_saturating(header.p_offset, header.p_filesz));
        if (header.p_type == PT_LOAD && !vector_push(&core->segments, segment))
            return false;
        if (header.p_type == PT_NOTE && !core->threads.count && !read_notes(core, segment.kept))
            return false;
    }
    vector_sort(&core->segments, compare_addresses);
    vector_sort(&core->mappings, compare_addresses);
    return true;
}

bool core_file_parse(struct core_file *core, const char *name, struct bytes bytes,
                     struct symd_error *error)
{
    struct elf_headers headers;
    bool has_headers = elf_headers_open(&headers, bytes);
    if (bytes.size >= sizeof(Elf64_Ehdr) &&
        !(has_headers && (core->architecture = architecture_of(headers.machine))))
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: is the core of another machine than x86-64 or AArch64, or is damaged; "
                    "try gdb",
                    name);
    if (has_headers && !read_segments(core, &headers, bytes))
        return fail_memory(error);
    if (!is_within_limits(core))
        return fail(error, SYMD_ERROR_LIMIT,
                    "%s: has more than %d segments, mapped files or threads, which is the limit",
                    name, CORE_MOST_ENTRIES);
    if (core->threads.count)
        return true;
    if (core->whole_size > bytes.size || !core->whole_size)
        return fail(error, SYMD_ERROR_DAMAGED,
                    "%s: is truncated before its list of threads, which gcore writes last; copy it "
                    "again, or raise 'ulimit -c'",
                    name);
    return fail(error, SYMD_ERROR_DAMAGED, "%s: lists no thread; it is damaged, or not from Linux",
                name);
}

void core_file_free(struct core_file *core)
{
    vector_free(&core->segments);
    vector_free(&core->mappings);
    vector_free(&core->threads);
}

const struct core_segment *core_segment_at(const struct core_file *core, uint64_t address)
{
    const struct core_segment *segments = core->segments.items;
    size_t passed = count_up_to(segments, core->segments.count, sizeof *segments, address);
    return passed && address - segments[passed - 1].address < segments[passed - 1].size
               ? &segments[passed - 1]
               : NULL;
}

struct bytes core_memory_at(const struct core_file *core, uint64_t address)
{
    const struct core_segment *segment = core_segment_at(core, address);
    return segment ? bytes_within(segment->kept, address - segment->address, UINT64_MAX)
                   : (struct bytes){0};
}
