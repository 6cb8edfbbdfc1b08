#include "symd/core/freshness.h"

#include "symd/core/module.h"
#include "symd/core/scout.h"
#include "symd/decoder/trouble.h"
#include "symd/locate/fetch.h"

static struct decoder *open_decoder_of(const struct symd_module *module)
{
    return once_is_done(&module->decoder_opened) ? module->decoder : NULL;
}

bool module_is_intact(struct symd_module *module)
{
    const struct elf_file *named = module->files.named;
    if (once_is_done(&module->located))
        return debug_files_are_intact(&module->files);
    return !named || file_is_intact(&module->symbolizer->store, named->path, &named->stamp);
}

static bool is_overwritten(const struct elf_file *file)
{
    return file && file->stamp.inode && file_is_overwritten(file->path, &file->stamp);
}

const char *module_overwritten_file(const struct symd_module *module)
{
    if (is_overwritten(module->files.named))
        return module->files.named->path;
    if (!once_is_done(&module->located))
        return NULL;
    vector_each(file, &module->files.owned)
        if (is_overwritten(*file))
            return (*file)->path;
    return watch_overwritten_file((struct watch *)&module->files.watch);
}

/* A decoder does not try again what it had no memory for. */
static bool has_run_short(const struct symd_module *module)
{
    struct decoder *decoder = open_decoder_of(module);
    return decoder ? decoder_trouble(decoder, TROUBLE_MEMORY, NULL)
                   : once_is_done(&module->decoder_opened);
}

bool symd_module_is_current(const struct symd_module *module)
{
    /* The cache never writes to a file in place, so any change shows in the folder. */
    return (!module->cache_entry ||
            file_has_stamp(module->cache_entry, &module->cache_entry_stamp)) &&
           module_is_intact((struct symd_module *)module) && !has_run_short(module);
}

static bool has_split_dwarf_come(struct symd_module *module)
{
    struct debug_files *files = &module->files;
    struct store_name unfound = watch_unfound(&files->watch);
    watch_set_outage(&files->watch, &(struct symd_error){0});
    return watch_sees_arrival(&files->watch) ||
           (*unfound.text && (debug_files_fetch_split(files, store_kind_name(STORE_PACKAGE)) ||
                              debug_files_fetch_split(files, unfound.text)));
}

static bool are_richer(const struct debug_files *files, const struct debug_files *than)
{
    struct decoder_inputs found = decoder_inputs_of(files, 1), had = decoder_inputs_of(than, 1);
    return (decoder_inputs_holdings(&found) & ~decoder_inputs_holdings(&had)) ||
           elf_symbol_table_size(files->symbols) > elf_symbol_table_size(than->symbols) ||
           (than->missing_supplement && files->supplement);
}

bool module_could_improve(struct symd_module *module)
{
    struct answerer answerer;
    if (!module_answerer(module, &answerer, NULL))
        return true;
    bool lacks_split =
        answerer.decoder && decoder_trouble(answerer.decoder, TROUBLE_MISSING_SPLIT_FILE, NULL);
    if (lacks_split && has_split_dwarf_come(module))
        return true;
    unsigned held = answerer_holdings(&answerer);
    if ((held & EVERYTHING) == EVERYTHING && (answerer.index || !module->files.missing_supplement))
        return false;
    if (module->cache_entry && scout_fetch_index(module->symbolizer, &module->files))
        return true;
    CLEANUP(scout_free) struct scout scout;
    scout_search(&scout, module->symbolizer, &module->files, answerer.index ? held : 0);
    if (!lacks_split)
        watch_set_outage(&module->files.watch, &scout.files.watch.outage);
    return answerer.index ? !index_covers(answerer.index, &scout.files)
                          : are_richer(&scout.files, &module->files);
}

bool module_outage(struct symd_module *module, struct symd_error *outage)
{
    return search_can_fetch(&module->symbolizer->search) &&
           watch_get_outage(&module->files.watch, outage);
}

bool module_wants_index(struct symd_module *module)
{
    struct decoder *decoder = open_decoder_of(module);
    if (!decoder || !module->cache_entry || module->symbolizer->options.ignore_index ||
        module->files.missing_supplement)
        return false;
    for (enum trouble_kind kind = 0; kind < TROUBLE_KIND_COUNT; kind++)
        if (decoder_trouble(decoder, kind, NULL))
            return false;
    return decoder_inputs_holdings(&decoder->inputs) & (ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB);
}

static uint64_t decoder_memory(struct decoder *decoder)
{
    uint64_t size = decoder->dwarf ? dwarf_reader_memory(decoder->dwarf) : 0;
    if (once_is_done(&decoder->symbols_read))
        size += vector_bytes(&decoder->symbols.symbols) + arena_size(&decoder->symbols.names);
    return size;
}

static uint64_t locked_arena_size(pthread_mutex_t *lock, const struct arena *arena)
{
    HOLD_LOCK(lock);
    return arena_size(arena);
}

uint64_t symd_module_memory(struct symd_module *module)
{
    uint64_t size = sizeof *module + elf_file_memory(module->files.named);
    if (module->index)
        size += module->index->image.size;
    if (once_is_done(&module->located))
        vector_each(file, &module->files.owned)
            size += elf_file_memory(*file);
    if (once_is_done(&module->decoder_opened) && module->decoder)
        size += decoder_memory(module->decoder);
    for (size_t i = 0; i < COUNT_OF(module->names); i++)
        size += pool_size(&module->names[i].pool);
    size += pool_size(&module->shown_routines);
    for (size_t i = 0; i < COUNT_OF(module->symbol_names); i++)
        size += locked_arena_size(&module->symbol_names[i].lock, &module->symbol_names[i].arena);
    return size;
}
