#include "symd/core/indexing.h"

#include "symd/decoder/trouble.h"
#include "symd/index/writer.h"

struct decoder_inputs decoder_inputs_of(const struct debug_files *files, unsigned threads)
{
    return (struct decoder_inputs){
        .dwarf = debug_files_dwarf_sources(files),
        .executable = files->executable,
        .symbols = files->symbols,
        .other = files->named || !files->owned.count ? files->named : files->owned.items[0],
        .symbols_are_partial = files->symbols_are_mini,
        .lacks_supplement = files->missing_supplement != NULL,
        .threads = threads,
    };
}

bool check_supplement(const struct debug_files *files, struct symd_error *error)
{
    return !files->dwarf || !files->missing_supplement ||
           fail(error, SYMD_ERROR_NOT_FOUND,
                "%s: its dwz file (%s) is missing or from another build, so inlined functions lack "
                "names; add it with 'symd cache add'",
                files->dwarf->path, files->missing_supplement);
}

static bool list_split_file(void *context, const struct split_file *file)
{
    struct index_outcome *outcome = context;
    char *path = strdup(file->catalog.sections.elf->path);
    if (path && vector_push(&outcome->split_files,
                            (struct used_split_file){path, file->is_package, file->id}))
        return true;
    free(path);
    return false;
}

static bool is_untroubled(struct decoder *decoder, struct symd_error *error)
{
    for (enum trouble_kind kind = 0; kind < TROUBLE_KIND_COUNT; kind++)
        if (decoder_trouble(decoder, kind, error))
            return false;
    return true;
}

bool index_debug_files(struct debug_files *files, unsigned threads, struct index_outcome *outcome,
                       struct symd_error *error)
{
    *outcome = (struct index_outcome){0};
    struct decoder_inputs inputs = decoder_inputs_of(files, threads);
    struct decoder *decoder = decoder_new(&inputs);
    if (!decoder)
        return fail_memory(error);
    struct build_id_text id = build_id_format(&files->build_id);
    const char *name = inputs.other ? inputs.other->path : id.hex;
    bool ok =
        (decoder_each_split_file(decoder, list_split_file, outcome) || fail_memory(error)) &&
        is_untroubled(decoder, error) && check_supplement(files, error) &&
        index_write(decoder, &files->build_id, name, &outcome->image, &outcome->size, error) &&
        is_untroubled(decoder, error);
    decoder_free(decoder);
    if (!ok) {
        free(outcome->image);
        outcome->image = NULL;
    }
    return ok;
}

void index_outcome_free(struct index_outcome *outcome)
{
    free(outcome->image);
    vector_each(file, &outcome->split_files)
        free(file->path);
    vector_free(&outcome->split_files);
}

/* A build-id can be set by hand, or survive a tool that rewrites the code. */
static bool has_same_code(const struct index *index, const struct elf_file *file)
{
    CLEANUP(layout_free) struct layout layout = {0};
    return !file || file->sections.count == 0 ||
           (layout_add_regions(&layout, file) && layout_same_code(&layout, &index->layout));
}

bool index_covers(const struct index *index, const struct debug_files *files)
{
    struct decoder_inputs inputs = decoder_inputs_of(files, 1);
    /* The named file counts even before any search. */
    uint64_t symbols = max_u64(elf_symbol_table_size(files->named),
                               files->symbols_are_mini ? 0 : elf_symbol_table_size(files->symbols));
    return (decoder_inputs_holdings(&inputs) & ~index->holdings) == 0 &&
           symbols <= index->symbol_table_size && has_same_code(index, files->named);
}

bool index_is_current(const char *index_path, const struct debug_files *files)
{
    struct index *index = index_open(index_path, &files->build_id, NULL);
    bool is_current =
        index && !index->is_dated && index_covers(index, files) && index_check_pages(index, 1);
    index_close(index);
    return is_current;
}

bool index_check_file(const char *path, const struct build_id *id, struct symd_error *error)
{
    struct index *index = index_open(path, id, error);
    bool is_sound = index && (index_check_pages(index, 1) ||
                              fail(error, SYMD_ERROR_DAMAGED, "%s: the index is damaged", path));
    index_close(index);
    return is_sound;
}
