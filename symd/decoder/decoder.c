#include "symd/decoder/decoder.h"

#include "symd/base/prefetch.h"
#include "symd/elf/plt.h"

/* Among this many addresses, some will have no name in DWARF. */
enum {
    SURE_TO_NEED_SYMBOLS = 1024
};

enum {
    STARTS_AT_ONCE = 128
};

static bool read_symbols(struct decoder *decoder)
{
    struct symbol_table *table = &decoder->symbols;
    const struct decoder_inputs *inputs = &decoder->inputs;
    if (inputs->symbols && !symbol_table_add(table, inputs->symbols, SHT_SYMTAB))
        return false;
    uint64_t displacement = elf_displacement(inputs->executable, inputs->symbols);
    vector_each(symbol, &table->symbols)
        symbol->address += displacement;
    struct elf_file *program = inputs->executable ? inputs->executable : inputs->other;
    bool needs_dynamic = !inputs->symbols || inputs->symbols_are_partial;
    if (program && needs_dynamic && !symbol_table_add(table, program, SHT_DYNSYM))
        return false;
    if (needs_dynamic && !go_tables_add_symbols(&decoder->go, table))
        return false;
    return (!inputs->executable || symbol_table_add_plt(table, inputs->executable)) &&
           symbol_table_finish(table);
}

static uint64_t address_of_symbol(void *source, uint32_t index)
{
    return ((const struct symbol_table *)source)->symbols.items[index].address;
}

static struct symbol get_symbol(void *source, uint32_t index)
{
    return ((const struct symbol_table *)source)->symbols.items[index];
}

struct symbol_view decoder_symbols(struct decoder *decoder)
{
    struct symbol_table *table = &decoder->symbols;
    if (once_begin(&decoder->symbols_read)) {
        if (!read_symbols(decoder)) {
            table->symbols.count = 0;
            atomic_store(&decoder->out_of_memory, true);
        }
        once_end(&decoder->symbols_read);
    }
    return (struct symbol_view){table, (uint32_t)table->symbols.count, address_of_symbol,
                                get_symbol};
}

static bool is_function_at_zero(void *context, uint64_t size)
{
    struct decoder *decoder = context;
    struct symbol_view view = decoder_symbols(decoder);
    struct symbol_group group;
    if (!symbol_view_find(&view, 0, &group, &(uint64_t){0}))
        return !decoder->inputs.symbols; /* with no table there is no evidence either way */
    return group.symbol.size == size;
}

static const struct elf_file *file_with_layout(const struct decoder_inputs *inputs)
{
    const struct elf_file *files[] = {inputs->executable, inputs->dwarf.main, inputs->symbols,
                                      inputs->other};
    const struct elf_file *best = NULL;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && (!best || best->sections.count == 0))
            best = files[i];
    return best;
}

static bool open_parts(struct decoder *decoder)
{
    const struct decoder_inputs *inputs = &decoder->inputs;
    if (!layout_add_regions(&decoder->layout, file_with_layout(inputs)) ||
        (inputs->executable && !layout_add_segments(&decoder->layout, inputs->executable)))
        return false;
    if (!inputs->dwarf.main)
        return true;
    struct dwarf_host host = {inputs->dwarf, &decoder->layout, inputs->threads, .context = decoder};
    decoder->displacement = elf_displacement(inputs->executable, inputs->dwarf.main);
    if (decoder->displacement) {
        if (!layout_add_regions(&decoder->dwarf_layout, inputs->dwarf.main))
            return false;
        host.layout = &decoder->dwarf_layout;
    }
    if (inputs->dwarf.main->type != ET_REL && layout_is_code(&decoder->layout, 0))
        host.is_function_at_zero = is_function_at_zero;
    decoder->dwarf = dwarf_reader_new(&host);
    return decoder->dwarf != NULL;
}

struct decoder *decoder_new(const struct decoder_inputs *inputs)
{
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return NULL;
    decoder->inputs = *inputs;
    decoder->go.file = inputs->executable;
    if (open_parts(decoder))
        return decoder;
    decoder_free(decoder);
    return NULL;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    dwarf_reader_free(decoder->dwarf);
    go_tables_free(&decoder->go);
    symbol_table_free(&decoder->symbols);
    layout_free(&decoder->layout);
    layout_free(&decoder->dwarf_layout);
    free(decoder);
}

/* Member by member, as the compiler would build a whole frame on the stack, and wait to copy it. */
static ALWAYS_INLINE void put_position(struct raw_frame *frame, const struct unit_code *code,
                                       const struct position *position)
{
    struct label path = unit_code_path(code, position->file);
    frame->file = path.text;
    frame->plain_file_length = path.plain_length;
    frame->line = position->line;
    frame->column = position->column;
    frame->discriminator = position->discriminator;
}

/* The innermost frame is at the line table's position, and each other one at its call. */
static bool add_scopes(struct chain *chain, const struct dwarf_answer *answer)
{
    static const struct position nowhere = {.file = NO_ID};
    const struct unit_code *code = answer->code;
    const struct position *position = answer->position ?: &nowhere;
    for (const struct scope *scope = answer->scope;; scope = &code->scopes.items[scope->caller]) {
        struct function *function = &code->functions.items[scope->function];
        if (!vector_reserve(&chain->frames, 1))
            return false;
        struct raw_frame *frame = &chain->frames.items[chain->frames.count++];
        put_position(frame, code, position);
        frame->function = function;
        frame->linkage_name = function->linkage_name;
        frame->source_name = function->source_name;
        frame->declaration_line = function->declaration_line;
        if (scope->caller == NO_ID)
            return true;
        position = &scope->call;
    }
}

/* Line-tables-only builds, and gcc for C++ functions with internal linkage, give a bare name. */
static void complete_outer_name(struct decoder *decoder, uint64_t address, struct raw_frame *outer,
                                uint64_t *end)
{
    struct symbol_view view = decoder_symbols(decoder);
    struct symbol_group group;
    if (!symbol_view_find(&view, address, &group, end))
        return;
    outer->function = NULL;
    outer->source_name = bare_name(outer->source_name);
    const char *name =
        view.get(view.source, symbol_view_pick(&view, &group, outer->source_name)).name;
    /* main.cold is a part of main, as it would be had DWARF given a linkage name. */
    bool is_part = outer->source_name && starts_with(name, outer->source_name) &&
                   name[strlen(outer->source_name)] == '.';
    outer->linkage_name = is_part ? outer->source_name : name;
}

/* Where DWARF has no function: assembly, or code that was built without debug information. */
static bool add_symbol(struct decoder *decoder, uint64_t address, const struct dwarf_answer *answer,
                       struct chain *chain, uint64_t *end)
{
    struct symbol_view view = decoder_symbols(decoder);
    struct symbol_group group;
    bool has_symbol = symbol_view_find(&view, address, &group, end);
    /* A function's last row runs on over the padding after it. */
    bool has_line =
        answer->code && answer->position &&
        (has_symbol || !symbol_view_find(&view, answer->row_address + decoder->displacement, &group,
                                         &(uint64_t){0}));
    enum symd_reason miss =
        decoder->inputs.symbols ? SYMD_REASON_NO_FUNCTION : SYMD_REASON_STRIPPED;
    if (!has_line && !chain->reason)
        chain->reason = has_symbol ? SYMD_REASON_NO_DEBUG_INFO : miss;
    if (!has_line && !has_symbol)
        return true;
    struct raw_frame frame = {0};
    if (has_line)
        put_position(&frame, answer->code, answer->position);
    else
        frame.file = group.symbol.file;
    frame.linkage_name = has_symbol ? group.symbol.name : NULL;
    return vector_push(&chain->frames, frame);
}

static bool add_go_frame(void *context, const struct go_frame *frame)
{
    struct chain *chain = context;
    return vector_push(&chain->frames, (struct raw_frame){.linkage_name = frame->function,
                                                          .file = frame->file,
                                                          .declaration_line = frame->first_line,
                                                          .line = frame->line});
}

static bool add_without_dwarf(struct decoder *decoder, uint64_t address,
                              const struct dwarf_answer *answer, struct chain *chain, uint64_t *end)
{
    enum go_outcome outcome = go_tables_find(&decoder->go, address, add_go_frame, chain, end);
    if (outcome == GO_FOUND || outcome == GO_OUT_OF_MEMORY)
        return outcome == GO_FOUND;
    chain->frames.count = 0;
    if (outcome == GO_DAMAGED)
        chain->reason = SYMD_REASON_DAMAGED;
    return add_symbol(decoder, address, answer, chain, end);
}

static bool make_chain(struct decoder *decoder, uint64_t address, const struct dwarf_answer *answer,
                       struct chain *chain, uint64_t *end)
{
    chain->frames.count = 0;
    chain->reason = SYMD_REASON_NONE;
    if (answer->code && answer->code->problem)
        chain->reason = SYMD_REASON_DAMAGED;
    else if (answer->code && (answer->code->lacks_file || decoder->inputs.lacks_supplement))
        chain->reason = SYMD_REASON_FILE_MISSING;

    if (!answer->code || !answer->scope)
        return add_without_dwarf(decoder, address, answer, chain, end);
    if (!add_scopes(chain, answer))
        return false;
    if (!vector_last(&chain->frames)->linkage_name)
        complete_outer_name(decoder, address, vector_last(&chain->frames), end);
    return true;
}

bool decoder_find(struct decoder *decoder, uint64_t address, struct chain *chain, uint64_t *end)
{
    struct dwarf_answer answer = {.end = UINT64_MAX};
    if (decoder->dwarf)
        answer = dwarf_reader_find(decoder->dwarf, address - decoder->displacement);
    *end = min_u64(*end, add_saturating(address, answer.end - (address - decoder->displacement)));
    return make_chain(decoder, address, &answer, chain, end);
}

void decoder_find_next(struct decoder *decoder, struct dwarf_answer *last, uint64_t address,
                       struct chain_start *start)
{
    bool is_asked = decoder->dwarf && layout_is_code(&decoder->layout, address);
    if (is_asked)
        dwarf_reader_find_next(decoder->dwarf, address - decoder->displacement, last);
    *start = is_asked && last->code && last->scope
                 ? (struct chain_start){last->code, last->scope, last->position}
                 : (struct chain_start){0};
}

bool decoder_follow(struct decoder *decoder, const struct chain_start *start, uint64_t address,
                    struct chain *chain)
{
    uint64_t end = 0;
    if (!start->scope)
        return decoder_find(decoder, address, chain, &end);
    struct dwarf_answer answer = {start->code, start->scope, .position = start->position};
    return make_chain(decoder, address, &answer, chain, &end);
}

/* All chains go up a step at a time, so that they wait for memory together. */
static void prefetch_some(const struct chain_start *starts, size_t count)
{
    struct chain_start open[STARTS_AT_ONCE];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(starts[i].scope);
        __builtin_prefetch(starts[i].position);
        prefetch_at(starts[i].code, offsetof(struct unit_code, scopes));
        prefetch_at(starts[i].code, offsetof(struct unit_code, paths));
        open[left] = starts[i];
        left += starts[i].scope != NULL;
    }
    while (left) {
        size_t kept = 0;
        for (size_t i = 0; i < left; i++) {
            const struct unit_code *code = open[i].code;
            const struct scope *scope = open[i].scope;
            prefetch_span(&code->functions.items[scope->function], sizeof(struct function));
            prefetch_at(code->paths.items, scope->call.file * sizeof *code->paths.items);
            bool has_caller = scope->caller != NO_ID;
            open[kept].code = code;
            open[kept].scope = &code->scopes.items[scope->caller & -(uint32_t)has_caller];
            prefetch_span(open[kept].scope, sizeof *scope);
            kept += has_caller;
        }
        left = kept;
    }
}

void chain_starts_prefetch(const struct chain_start *starts, size_t count)
{
    for (size_t first = 0; first < count; first += STARTS_AT_ONCE)
        prefetch_some(starts + first, min_u64(count - first, STARTS_AT_ONCE));
}

const struct variable *decoder_variable(struct decoder *decoder, const struct symbol *symbol)
{
    return decoder->dwarf && !symbol->is_label
               ? dwarf_reader_variable(decoder->dwarf, symbol->address - decoder->displacement)
               : NULL;
}

static void read_symbols_ahead(void *decoder)
{
    decoder_symbols(decoder);
}

void decoder_prepare(struct decoder *decoder, const keyed_list *addresses, bool wants_symbols)
{
    struct side_job side_job = {.context = decoder};
    if (wants_symbols || addresses->count >= SURE_TO_NEED_SYMBOLS)
        side_job.run = read_symbols_ahead;
    /* Displaced code is rare enough to be decoded as it is asked for. */
    if (decoder->dwarf && !decoder->displacement)
        dwarf_reader_prepare(decoder->dwarf, addresses, side_job);
}

void decoder_decode_all(struct decoder *decoder)
{
    if (decoder->dwarf)
        dwarf_reader_prepare_all(decoder->dwarf, (struct side_job){read_symbols_ahead, decoder});
    decoder_symbols(decoder);
}

bool decoder_each_split_file(struct decoder *decoder,
                             bool (*visit)(void *context, const struct split_file *file),
                             void *context)
{
    decoder_decode_all(decoder);
    if (!decoder->dwarf)
        return true;
    const struct split_files *split = dwarf_reader_split_files(decoder->dwarf);
    bool ok = true;
    vector_each(file, &split->packages)
        ok = ok && (!(*file)->is_used || (*file)->is_in_main_file || visit(context, *file));
    vector_each(file, &split->singles)
        ok = ok && (!(*file)->is_used || visit(context, *file));
    return ok;
}

unsigned decoder_inputs_holdings(const struct decoder_inputs *inputs)
{
    unsigned holdings = inputs->dwarf.main ? ELF_HOLDS_DWARF : 0;
    if (inputs->executable)
        holdings |= inputs->executable->holdings & (ELF_HOLDS_CODE | ELF_HOLDS_GO_TABLES);
    if (inputs->symbols) /* a whole table has all that MiniDebugInfo has */
        holdings |=
            ELF_HOLDS_MINI_DEBUG_INFO | (inputs->symbols_are_partial ? 0 : ELF_HOLDS_SYMTAB);
    return holdings;
}
