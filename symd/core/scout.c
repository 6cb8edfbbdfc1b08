#include "symd/core/scout.h"

#include "symd/core/indexing.h"
#include "symd/locate/fetch.h"

void scout_search(struct scout *scout, const struct symd_symbolizer *symbolizer,
                  const struct debug_files *first, unsigned needless)
{
    scout->options = symbolizer->options;
    scout->options.notify = NULL;
    scout->search = symbolizer->search;
    scout->search.options = &scout->options;
    debug_files_init(&scout->files, &scout->search, first->named, &first->build_id);
    scout->files.needless = needless;
    debug_files_locate(&scout->files, NULL);
}

void scout_free(struct scout *scout)
{
    scout->files.named = NULL;
    debug_files_free(&scout->files);
}

bool lacks_rich_index(const char *path, const struct build_id *id, uint64_t *size)
{
    struct index *stored = index_open(path, id, NULL);
    bool has_dwarf = stored && (stored->holdings & ELF_HOLDS_DWARF);
    *size = stored ? stored->image.size : 0;
    index_close(stored);
    return !has_dwarf;
}

bool fetch_index(const struct search *search, const struct build_id *id, const char *title,
                 uint64_t unless_size, struct symd_error *outage)
{
    struct fetch_extra extra = {id, store_kind_name(STORE_INDEX), title, unless_size,
                                index_check_file};
    return fetch_extra(search, &extra, outage);
}

bool scout_fetch_index(const struct symd_symbolizer *symbolizer, const struct debug_files *files)
{
    const struct build_id *id = &files->build_id;
    if (!search_can_fetch(&symbolizer->search) || symbolizer->options.ignore_index)
        return false;
    AUTO_FREE char *path = store_path(&symbolizer->store, id, STORE_INDEX);
    uint64_t size;
    if (!path || !lacks_rich_index(path, id, &size))
        return false;
    CLEANUP(scout_free) struct scout scout;
    scout_search(&scout, symbolizer, files, ~0U);
    struct symd_error ignored; /* the search for the files will meet the same */
    return !scout.files.dwarf &&
           fetch_index(&symbolizer->search, id,
                       files->named ? path_base_name(files->named->path) : NULL, size, &ignored);
}
