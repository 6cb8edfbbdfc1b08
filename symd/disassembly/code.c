#include "symd/disassembly/code.h"

#include "symd/base/demangled.h"
#include "symd/base/intervals.h"
#include "symd/core/provenance.h"
#include "symd/elf/tables.h"

enum {
    LONGEST_WAY_TO_A_PANIC = 40 /* instructions, which set up its message */
};

/* A pointer that the loader fills in: Rust calls most functions through one. */
struct slot {
    uint64_t address; /* first, as the key for searching */
    uint64_t target;
    const char *symbol; /* if not NULL, the target */
};

struct code {
    struct symd_module *module;
    struct elf_file *file;
    enum symd_names names;
    struct instruction_decoder *decoder;
    struct symd_results *results;
    VECTOR(struct slot) slots;
    struct text name, spelling;
};

static const struct {
    const char *function; /* the start of its short name */
    const char *failure;
} panics[] = {
    {"core::panicking::panic_bounds_check", "bounds check"},
    {"core::slice::index::slice_", "bounds check"},
    {"core::str::slice_error_fail", "bounds check"},
    {"core::panicking::panic_const::panic_const_div_by_zero", "division by zero"},
    {"core::panicking::panic_const::panic_const_rem_by_zero", "division by zero"},
    {"core::panicking::panic_const::panic_const_async", "poll after the end"},
    {"core::panicking::panic_const::", "overflow check"},
    {"core::panicking::assert_failed", "assertion"},
    {"core::panicking::panic", "panic"},
    {"std::panicking::begin_panic", "panic"},
    {"std::thread::local::panic_access_error", "panic"},
    {"core::option::unwrap_failed", "unwrap"},
    {"core::option::expect_failed", "unwrap"},
    {"core::result::unwrap_failed", "unwrap"},
    {"core::cell::panic_already", "borrow check"},
    {"alloc::raw_vec::capacity_overflow", "allocation"},
    {"alloc::raw_vec::handle_error", "allocation"},
    {"alloc::alloc::handle_alloc_error", "allocation"},
    {"std::__throw_out_of_range", "bounds check"},
    {"std::__throw_", "exception"},
    {"std::__glibcxx_assert_fail", "assertion"},
    {"__assert_fail", "assertion"},
    {"__stack_chk_fail", "stack guard"},
    {"runtime.panicIndex", "bounds check"},
    {"runtime.panicSlice", "bounds check"},
    {"runtime.panicBounds", "bounds check"},
    {"runtime.panic", "panic"},
    {"runtime.gopanic", "panic"},
};

static int compare_slots(const void *a, const void *b)
{
    return compare_u64(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

/* Other pointers may change while the program runs. */
static bool is_in_got(const struct elf_file *file, uint64_t address)
{
    vector_each(section, &file->sections)
        if (address - section->header.sh_addr < section->header.sh_size &&
            starts_with(section->name, ".got"))
            return true;
    return false;
}

static bool list_slots(struct code *code)
{
    HOLD_LOCK(&code->file->libelf_lock);
    vector_each(section, &code->file->sections) {
        struct elf_relocations table =
            elf_relocations_open(code->file, section->header.sh_flags & SHF_ALLOC ? section : NULL);
        struct elf_relocation relocation;
        while (elf_relocations_next(&table, &relocation)) {
            struct elf_symbol symbol = {0};
            if (relocation.symbol)
                elf_symbols_get(&table.symbols, relocation.symbol, &symbol);
            if (is_in_got(code->file, relocation.offset) &&
                !vector_push(&code->slots, {relocation.offset, relocation.addend, symbol.name}))
                return false;
        }
    }
    vector_sort(&code->slots, compare_slots);
    return true;
}

struct code *code_open(struct symd_module *module, enum symd_names names, struct symd_error *error)
{
    const char *name = symd_module_info(module)->name;
    const struct debug_files *files = module_files(module);
    if (!files || !files->executable) {
        error_set(error, SYMD_ERROR_NOT_FOUND, "%s: has no code", name);
        return NULL;
    }
    struct instruction_decoder *decoder =
        instruction_decoder_open(files->executable->machine, name, error);
    if (!decoder)
        return NULL;
    struct code *code = malloc(sizeof *code);
    if (code)
        *code =
            (struct code){module, files->executable, names, decoder, .results = symd_results_new()};
    else
        instruction_decoder_close(decoder);
    if (code && code->results && list_slots(code))
        return code;
    code_close(code);
    (void)fail_memory(error);
    return NULL;
}

void code_close(struct code *code)
{
    if (!code)
        return;
    instruction_decoder_close(code->decoder);
    symd_results_free(code->results);
    vector_free(&code->slots);
    text_free(&code->name);
    text_free(&code->spelling);
    free(code);
}

/* As far as the end of their segment. */
static struct bytes bytes_at(const struct code *code, uint64_t address, uint64_t most)
{
    vector_each(segment, &code->file->program_headers) {
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || offset >= segment->p_filesz)
            continue;
        struct cursor cursor =
            cursor_at(code->file->image, add_saturating(segment->p_offset, offset), false);
        return cursor_bytes(
            &cursor, min_u64(min_u64(most, segment->p_filesz - offset), cursor_left(&cursor)));
    }
    return (struct bytes){0};
}

bool code_decode(struct code *code, uint64_t start, uint64_t end, const uint64_t *landmarks,
                 size_t landmark_count, instruction_list *list)
{
    uint64_t limit = end;
    for (uint64_t address = start; address < end; address += vector_last(list)->size) {
        limit = address < limit ? limit : end;
        struct bytes bytes = bytes_at(code, address, limit - address);
        if (!bytes.size)
            break;
        if (!vector_push(list, instruction_decode(code->decoder, bytes, address)))
            return false;
        size_t passed = count_up_to(landmarks, landmark_count, sizeof *landmarks, address);
        if (vector_last(list)->size_is_guessed && passed < landmark_count)
            limit = min_u64(landmarks[passed], end);
    }
    return true;
}

static void put_symbol(struct code *code, const char *symbol, enum symd_names names,
                       struct text *name)
{
    text_string(name, name_in_style(symbol, names, &code->spelling) ?: symbol);
}

static void name_address(struct code *code, uint64_t address, enum symd_names names,
                         struct text *name)
{
    struct symd_lookup_options options = {sizeof options, SYMD_LOOKUP_SYMBOLS, names};
    struct symd_error error;
    if (!address || !symd_lookup(code->module, &address, 1, &options, code->results, &error))
        return;
    const struct symd_result *result = symd_results_get(code->results, 0);
    if (!result->symbol)
        return;
    put_symbol(code, result->symbol, names, name);
    if (address != result->symbol_address)
        text_format(name, "+0x%jx", (uintmax_t)(address - result->symbol_address));
}

static void name_target(struct code *code, const struct instruction *instruction,
                        enum symd_names names, struct text *name)
{
    uint64_t memory = instruction->memory;
    size_t passed = count_up_to(code->slots.items, code->slots.count, sizeof(struct slot), memory);
    const struct slot *slot = passed ? &code->slots.items[passed - 1] : NULL;
    struct cursor stored = cursor_at(bytes_at(code, memory, sizeof(uint64_t)), 0, false);
    if (!memory || !is_in_got(code->file, memory))
        name_address(code, memory ?: instruction->target, names, name);
    else if (!slot || slot->address != memory) /* the program is not moved, or it has RELR */
        name_address(code, cursor_u64(&stored), names, name);
    else if (slot->symbol)
        put_symbol(code, slot->symbol, names, name);
    else
        name_address(code, slot->target, names, name);
}

void code_name_target(struct code *code, const struct instruction *instruction, struct text *name)
{
    name_target(code, instruction, code->names, name);
}

static const char *failure_of_call(struct code *code, const struct instruction *call)
{
    code->name.length = 0;
    name_target(code, call, SYMD_NAMES_SHORT, &code->name);
    const char *name = text_terminated(&code->name);
    for (size_t i = 0; name && i < COUNT_OF(panics); i++)
        if (starts_with(name, panics[i].function))
            return panics[i].failure;
    return NULL;
}

const char *code_panic_from(struct code *code, uint64_t address)
{
    for (unsigned i = 0; i < LONGEST_WAY_TO_A_PANIC; i++) {
        struct bytes bytes = bytes_at(code, address, UINT64_MAX);
        if (!bytes.size)
            break;
        struct instruction next = instruction_decode(code->decoder, bytes, address);
        if (next.flow == FLOW_CALL)
            return failure_of_call(code, &next);
        if (next.flow != FLOW_ON && !(next.flow == FLOW_JUMP && next.target))
            break;
        address = next.flow == FLOW_JUMP ? next.target : address + next.size;
    }
    return NULL;
}
