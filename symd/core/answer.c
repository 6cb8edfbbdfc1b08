#include "symd/core/answer.h"

static enum name_style style_of(const struct symd_lookup_options *options)
{
    if (options->names == SYMD_NAMES_SHORT)
        return STYLE_SHORT;
    return options->flags & SYMD_LOOKUP_LLVM_NAMES ? STYLE_LLVM : STYLE_FULL;
}

struct question question_new(struct symd_module *module, struct symd_lookup_options options)
{
    return (struct question){.module = module, .options = options, .style = style_of(&options)};
}

/* The first manner to be asked for gets the room. */
void expect_decoded_answers(struct question *question)
{
    unsigned kept = 0, own = 1 + manner_of(question);
    question->keeps_names =
        atomic_compare_exchange_strong(&question->module->kept_manner, &kept, own) || kept == own;
}

/* An address in data gets one frame: its variable, and where that is declared. */
static bool find_data(const struct answerer *answerer, uint64_t address, struct chain *chain)
{
    struct symbol_view view = answerer_symbols(answerer);
    struct symbol_group group;
    if (!symbol_view_find(&view, address, &group, &(uint64_t){0})) {
        chain->reason = SYMD_REASON_NOT_CODE;
        return true;
    }
    struct raw_frame frame = {.linkage_name = group.symbol.name, .file = group.symbol.file};
    const struct variable *variable =
        answerer->decoder ? decoder_variable(answerer->decoder, &group.symbol) : NULL;
    if (variable) {
        frame.file = variable->file;
        frame.line = variable->line;
    } else if (answerer->index) {
        frame.line = index_symbol_line(answerer->index, group.last);
    }
    chain->reason = frame.line ? SYMD_REASON_NONE : SYMD_REASON_NO_DEBUG_INFO;
    return vector_push(&chain->frames, frame);
}

static bool find_chain(const struct answerer *answerer, struct index_memo *memo, uint64_t address,
                       const struct chain_start *start, struct chain *chain)
{
    if (start->scope)
        return decoder_follow(answerer->decoder, start, address, chain);
    chain->frames.count = 0;
    chain->reason = SYMD_REASON_OUTSIDE;
    const struct region *region = layout_region_at(answerer->layout, address);
    if (!region)
        return true;
    if (!region->is_code)
        return find_data(answerer, address, chain);
    if (answerer->index)
        return index_find(answerer->index, memo, region, address, chain);
    return decoder_find(answerer->decoder, address, chain, &(uint64_t){0});
}

static ALWAYS_INLINE void put_name(struct symd_frame *frame, struct label name)
{
    frame->function = name.text;
    frame->plain_function_length = plain_function_length(name);
    prefetch_lines(name.text, 3);
}

/* False if the function keeps none yet. */
static ALWAYS_INLINE bool put_kept_name(struct symd_frame *frame, const struct function *function)
{
    const char *text =
        function ? atomic_load_explicit(&function->shown_name, memory_order_acquire) : NULL;
    if (text)
        put_name(frame, (struct label){text, atomic_load_explicit(&function->shown_plain_length,
                                                                  memory_order_relaxed)});
    return text != NULL;
}

/* Frames whose names are yet to be worked out are listed in the memory. */
static bool draft_answer(const struct question *question, struct index_memo *memo, uint64_t address,
                         const struct chain_start *start, struct worker_memory *memory,
                         struct stored_result *stored)
{
    const struct chain *chain = &memory->chain;
    if (!find_chain(&question->answerer, memo, address, start, &memory->chain))
        return false;
    start_result(stored, address, chain->reason);
    if (chain->frames.count == 0)
        return true;
    struct symd_frame *frame = stored->frames =
        arena_allocate(&memory->arena, chain->frames.count * sizeof *stored->frames);
    if (!frame || !vector_reserve(&memory->nameless, chain->frames.count))
        return false;
    stored->result.frame_count = (uint32_t)chain->frames.count;
    vector_each(raw, &chain->frames) {
        struct function *keeper = question->keeps_names ? raw->function : NULL;
        if (!put_kept_name(frame, keeper)) {
            memory->nameless.items[memory->nameless.count++] =
                (struct nameless_frame){frame, raw->source_name, keeper};
            prefetch_lines(raw->linkage_name, 2);
            name_table_prefetch(&question->module->names[question->style], raw->linkage_name);
        }
        prefetch_lines(raw->file, 2);
        frame->linkage_name = raw->linkage_name;
        frame->file = raw->file;
        frame->plain_file_length = plain_file_length(raw);
        frame->line = raw->line;
        frame->column = raw->column;
        frame->discriminator = raw->discriminator;
        frame->declaration_line = raw->declaration_line;
        frame++->inlined = true;
    }
    frame[-1].inlined = false;
    return true;
}

static bool name_frames(const struct question *question, struct worker_memory *memory)
{
    vector_each(nameless, &memory->nameless) {
        struct symd_frame *frame = nameless->frame;
        struct function *keeper = nameless->keeper;
        if (put_kept_name(frame, keeper))
            continue;
        struct label name = {0};
        if (frame->linkage_name || nameless->source_name) {
            name = readable_name(question, frame->linkage_name, nameless->source_name,
                                 &memory->scratch);
            if (!name.text)
                return false;
        }
        put_name(frame, name);
        if (keeper) {
            atomic_store_explicit(&keeper->shown_plain_length, frame->plain_function_length,
                                  memory_order_relaxed);
            atomic_store_explicit(&keeper->shown_name, name.text, memory_order_release);
        }
    }
    return true;
}

static bool add_aliases(const struct question *question, const struct symbol_view *view,
                        const struct symbol_group *group, struct worker_memory *memory,
                        struct stored_result *stored)
{
    const char *own_name =
        readable_name(question, stored->result.symbol, NULL, &memory->scratch).text;
    stored->aliases = arena_allocate(&memory->arena, (group->last - group->first + (size_t)1) *
                                                         sizeof *stored->aliases);
    if (!own_name || !stored->aliases)
        return false;
    const char *previous = own_name;
    for (uint32_t i = group->last + 1; i-- > group->first;) {
        const char *alias =
            readable_name(question, view->get(view->source, i).name, NULL, &memory->scratch).text;
        if (!alias)
            return false;
        /* Names that read the same, as those of a C++ constructor's variants do, are no news. */
        if (strcmp(alias, own_name) != 0 && strcmp(alias, previous) != 0)
            stored->aliases[stored->result.alias_count++] = previous = alias;
    }
    return true;
}

static bool add_symbol(const struct question *question, struct worker_memory *memory,
                       struct stored_result *stored)
{
    struct symd_result *result = &stored->result;
    struct symbol_view view = answerer_symbols(&question->answerer);
    struct symbol_group group;
    if (!symbol_view_find(&view, result->address, &group, &(uint64_t){0}))
        return true;
    const char *outer_name = stored->frames[result->frame_count - 1].linkage_name;
    result->symbol = view.get(view.source, symbol_view_pick(&view, &group, outer_name)).name;
    result->symbol_address = group.symbol.address;
    result->symbol_size = group.symbol.is_label ? 0 : group.symbol.size;
    return group.first == group.last || add_aliases(question, &view, &group, memory, stored);
}

bool complete_answer(const struct question *question, struct worker_memory *memory,
                     struct stored_result *stored)
{
    const struct symd_result *result = &stored->result;
    /* What a symbol table calls a file has no folder, and in Rust is no file at all. */
    bool is_from_symbol =
        result->reason == SYMD_REASON_NO_DEBUG_INFO || result->reason == SYMD_REASON_DAMAGED;
    bool hides_files = is_from_symbol && !(question->options.flags & SYMD_LOOKUP_CLASSIC);
    for (uint32_t i = 0; hides_files && i < result->frame_count; i++) {
        stored->frames[i].file = NULL;
        stored->frames[i].plain_file_length = 0;
    }
    return !result->frame_count || !(question->options.flags & SYMD_LOOKUP_SYMBOLS) ||
           add_symbol(question, memory, stored);
}

bool answer_address(const struct question *question, struct index_memo *memo, uint64_t address,
                    struct worker_memory *memory, struct stored_result *stored)
{
    memory->nameless.count = 0;
    return draft_answer(question, memo, address, &(struct chain_start){0}, memory, stored) &&
           name_frames(question, memory) && complete_answer(question, memory, stored);
}

/* Each step asks for the memory that the next will read. */
bool answer_from_starts(const struct question *question, const uint64_t *inputs,
                        const struct chain_start *starts, size_t count,
                        struct worker_memory *memory, struct stored_result *stored)
{
    memory->nameless.count = 0;
    chain_starts_prefetch(starts, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t address;
        enum symd_reason reason = address_of_input(question, inputs[i], &address);
        if (reason)
            start_result(&stored[i], address, reason);
        else if (!draft_answer(question, NULL, address, &starts[i], memory, &stored[i]))
            return false;
    }
    if (!name_frames(question, memory))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!complete_answer(question, memory, &stored[i]))
            return false;
    return true;
}
