/* symd_lookup(): from an input to an address, to a raw chain, to frames with readable names. */
#include "symd/module.h"
#include "symd/results.h"

/* From here on, a batch touches so many of an index's pages that testing all at once is quicker. */
enum {
    LARGE_BATCH = 2048
};

struct lookup {
    struct symd_module *module;
    struct symd_lookup_options options;
    struct source source;
    struct symd_results *results;
};

static enum symd_reason to_address(const struct lookup *lookup, uint64_t input, uint64_t *address)
{
    const struct layout *layout = lookup->source.layout;
    /* A return address may be the first byte of the next line, inlined call or function. */
    *address = input - (input && (lookup->options.flags & SYMD_LOOKUP_RETURN_ADDRESSES));
    if (!(lookup->options.flags & SYMD_LOOKUP_FILE_OFFSETS) ||
        layout_address_of_offset(layout, *address, address))
        return SYMD_REASON_NONE;
    return layout->segments.count ? SYMD_REASON_NOT_LOADED : SYMD_REASON_NO_EXECUTABLE;
}

static void prepare(const struct lookup *lookup, const uint64_t *inputs, size_t count)
{
    if (lookup->source.index) {
        if (count >= LARGE_BATCH)
            index_check_pages(lookup->source.index, lookup->module->symbolizer->options.threads);
        return;
    }
    struct dwarf_reader *dwarf = lookup->source.decoder->dwarf;
    AUTO_FREE uint64_t *addresses = dwarf && count > 1 ? calloc(count, sizeof *addresses) : NULL;
    if (!addresses)
        return; /* units are then decoded as they are asked */
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        known += to_address(lookup, inputs[i], &addresses[known]) == SYMD_REASON_NONE;
    dwarf_reader_prepare(dwarf, addresses, known);
}

/* An address in data gets one frame: its variable, and where that is declared. */
static bool find_data(const struct source *source, uint64_t address, struct chain *chain)
{
    struct symbol_view view = source_symbols(source);
    struct symbol_group group;
    if (!symbol_view_find(&view, address, &group, &(uint64_t){0})) {
        chain->reason = SYMD_REASON_NOT_CODE;
        return true;
    }
    struct raw_frame frame = {.linkage_name = group.symbol.name, .file = group.symbol.file};
    const struct variable *variable =
        source->decoder ? decoder_variable(source->decoder, &group.symbol) : NULL;
    if (variable) {
        frame.file = variable->file;
        frame.line = variable->line;
    } else if (source->index) {
        frame.line = index_symbol_line(source->index, group.last);
    }
    chain->reason = frame.line ? SYMD_REASON_NONE : SYMD_REASON_NO_DEBUG_INFO;
    return vector_push(&chain->frames, frame);
}

static bool find_chain(const struct lookup *lookup, uint64_t input, uint64_t *address,
                       struct chain *chain)
{
    const struct source *source = &lookup->source;
    chain->frames.count = 0;
    chain->reason = to_address(lookup, input, address);
    if (chain->reason)
        return true;
    const struct region *region = layout_region_at(source->layout, *address);
    if (!region) {
        chain->reason = SYMD_REASON_OUTSIDE;
        return true;
    }
    if (!region->is_code)
        return find_data(source, *address, chain);
    if (source->index)
        return index_find(source->index, region, *address, chain);
    return decoder_find(source->decoder, *address, chain, &(uint64_t){0});
}

/* NULL if out of memory. */
static const char *readable_name(const struct lookup *lookup, const char *linkage_name,
                                 const char *source_name)
{
    if (lookup->options.names == SYMD_NAMES_RAW)
        return linkage_name ? linkage_name : source_name;
    if (linkage_name && (lookup->options.flags & SYMD_LOOKUP_CLASSIC))
        source_name = NULL;
    enum name_style style = lookup->options.names == SYMD_NAMES_SHORT ? STYLE_SHORT : STYLE_FULL;
    return name_table_get(&lookup->module->names[style], style, linkage_name, source_name);
}

static bool add_frames(const struct lookup *lookup, const struct chain *chain)
{
    struct symd_results *results = lookup->results;
    if (!vector_reserve(&results->frames, chain->frames.count))
        return false;
    /* What a symbol table calls a file has no folder, and in Rust is no file at all. */
    bool is_from_symbol =
        chain->reason == SYMD_REASON_NO_DEBUG_INFO || chain->reason == SYMD_REASON_DAMAGED;
    bool hide_file = is_from_symbol && !(lookup->options.flags & SYMD_LOOKUP_CLASSIC);
    vector_each(raw, &chain->frames) {
        const char *function = NULL;
        if ((raw->linkage_name || raw->source_name) &&
            !(function = readable_name(lookup, raw->linkage_name, raw->source_name)))
            return false;
        results->frames.items[results->frames.count++] = (struct symd_frame){
            .function = function,
            .linkage_name = raw->linkage_name,
            .file = hide_file ? NULL : raw->file,
            .line = raw->line,
            .column = raw->column,
            .discriminator = raw->discriminator,
            .declaration_line = raw->declaration_line,
            .inlined = raw != vector_last(&chain->frames),
        };
    }
    return true;
}

static bool add_symbol(const struct lookup *lookup, const char *outer_name,
                       struct symd_result *result)
{
    struct symbol_view view = source_symbols(&lookup->source);
    struct symbol_group group;
    if (!symbol_view_find(&view, result->address, &group, &(uint64_t){0}))
        return true;
    uint32_t chosen = symbol_view_pick(&view, &group, outer_name);
    result->symbol = view.get(view.source, chosen).name;
    result->symbol_address = group.symbol.address;
    result->symbol_size = group.symbol.is_label ? 0 : group.symbol.size;
    if (group.first == group.last)
        return true;

    /* Names that read the same, as those of a C++ constructor's variants do, are no news. */
    const char *own_name = readable_name(lookup, result->symbol, NULL);
    for (uint32_t i = group.last + 1; i-- > group.first;) {
        const char *alias = readable_name(lookup, view.get(view.source, i).name, NULL);
        if (!own_name || !alias)
            return false;
        __auto_type aliases = &lookup->results->aliases;
        if (strcmp(alias, own_name) == 0 ||
            (result->alias_count && strcmp(alias, *vector_last(aliases)) == 0))
            continue;
        if (!vector_push(aliases, alias))
            return false;
        result->alias_count++;
    }
    return true;
}

static bool answer_all(const struct lookup *lookup, const uint64_t *inputs, size_t count)
{
    struct symd_results *results = lookup->results;
    struct chain *chain = &results->scratch;
    results->results.count = results->frames.count = results->aliases.count = 0;
    if (!vector_reserve(&results->results, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct stored_result stored = {.owner = results,
                                       .first_frame = results->frames.count,
                                       .first_alias = results->aliases.count};
        if (!find_chain(lookup, inputs[i], &stored.result.address, chain) ||
            !add_frames(lookup, chain))
            return false;
        stored.result.reason = chain->reason;
        stored.result.frame_count = (uint32_t)chain->frames.count;
        if ((lookup->options.flags & SYMD_LOOKUP_SYMBOLS) && chain->frames.count &&
            !add_symbol(lookup, vector_last(&chain->frames)->linkage_name, &stored.result))
            return false;
        results->results.items[results->results.count++] = stored;
    }
    return true;
}

bool symd_lookup(struct symd_module *module, const uint64_t *addresses, size_t count,
                 const struct symd_lookup_options *options, struct symd_results *results,
                 struct symd_error *error)
{
    struct lookup lookup = {.module = module, .results = results};
    copy_options(&lookup.options, sizeof lookup.options, options);
    bool ok;
    do {
        ok = module_source(module, &lookup.source, error);
        if (ok) {
            prepare(&lookup, addresses, count);
            ok = answer_all(&lookup, addresses, count) || fail_memory(error);
        }
    } while (ok && source_went_bad(&lookup.source));
    ok = ok && module_tell_trouble(module, &lookup.source, error);
    if (!ok)
        results->results.count = 0;
    return ok;
}

void symd_prepare(struct symd_module *module, const uint64_t *addresses, size_t count,
                  const struct symd_lookup_options *options)
{
    struct lookup lookup = {.module = module};
    copy_options(&lookup.options, sizeof lookup.options, options);
    do {
        if (!module_source(module, &lookup.source, NULL))
            return;
        prepare(&lookup, addresses, count);
    } while (source_went_bad(&lookup.source));
}
