/* Storing one build: its richest files, the files that they need, and its index. */
#include "cache/inventory.h"
#include "cache/notes.h"
#include "symd/base/file.h"
#include "symd/core/indexing.h"
#include "symd/elf/links.h"
#include "symd/import/import.h"
#include "symd/locate/keep.h"

struct build {
    struct import *import;
    const struct build_job *job;
    struct debug_files files;
    struct draft draft;
    struct index_outcome outcome;
    struct store_entry before; /* the entry as it was */
    bool had_current_index;
    struct symd_error flaw; /* why there is no index */
};

static void build_free(struct build *build)
{
    index_outcome_free(&build->outcome);
    draft_end(&build->draft);
    debug_files_free(&build->files);
}

static bool locate(struct build *build, struct symd_error *error)
{
    const struct arrival *richest = build->job->arrivals;
    struct elf_file *named = richest->path ? elf_file_open(richest->path, error) : NULL;
    debug_files_init(&build->files, &build->import->search, named, &richest->id);
    if (richest->path && !named)
        return false;
    if (named && !build_id_equal(&named->build_id, &richest->id))
        return fail(error, SYMD_ERROR_IO, "%s: changed while it was being read; add it again",
                    richest->origin);
    return debug_files_locate(&build->files, error);
}

/* A program's own name, rather than its debug file's. */
static const char *choose_name(const struct build *build)
{
    const struct debug_files *files = &build->files;
    const struct elf_file *file = files->executable ? files->executable : files->dwarf;
    for (size_t i = 0; file && i < build->job->count; i++) {
        const struct arrival *arrival = &build->job->arrivals[i];
        if (arrival->path && strcmp(arrival->path, file->path) == 0)
            return arrival->name;
    }
    return build->job->arrivals->name;
}

static bool check_identity(const struct build *build, struct symd_error *error)
{
    const struct elf_file *named = build->files.named;
    for (enum store_kind kind = STORE_EXECUTABLE; named && kind <= STORE_DEBUGINFO; kind++) {
        AUTO_FREE char *path = store_path(build->import->search.store, &named->build_id, kind);
        AUTO_ELF struct elf_file *stored = path ? elf_file_open(path, NULL) : NULL;
        if (stored && build_id_equal(&stored->build_id, &named->build_id) &&
            (!is_same_build(stored, named) ||
             (kind == STORE_EXECUTABLE && store_has_twin(build->import->search.store, named))))
            return fail(error, SYMD_ERROR_AMBIGUOUS,
                        "%s: the cache has different code under the same build-id; to replace it, "
                        "first run 'symd cache remove %s'",
                        named->path, build_id_format(&named->build_id).hex);
    }
    return true;
}

static bool draft_split_file(struct draft *draft, const struct used_split_file *file,
                             bool *has_package, struct symd_error *error)
{
    struct store_name split_name = store_split_name(file->id);
    const char *name = file->is_package ? store_kind_name(STORE_PACKAGE) : split_name.text;
    /* Two threads may each have opened a .dwo file, and an entry has one package. */
    if (file->is_package ? *has_package : draft_has(draft, name))
        return true;
    *has_package |= file->is_package;
    CLEANUP(file_unmap) struct bytes contents = {0};
    return file_map(file->path, &contents, error) &&
           (draft_entry_has(draft, name, contents) ||
            draft_put(draft, name, contents, file->path, error));
}

/* The last package is the one to keep: had the stored one served, no other would have been used. */
static bool draft_split_files(struct build *build, struct symd_error *error)
{
    bool has_package = false;
    for (size_t i = build->outcome.split_files.count; i-- > 0;)
        if (!draft_split_file(&build->draft, &build->outcome.split_files.items[i], &has_package,
                              error))
            return false;
    return true;
}

/* A second name for the file in the dwz file's own entry, so that this entry needs no other. */
static bool draft_supplement(struct build *build, struct symd_error *error)
{
    const struct elf_file *file = build->files.supplement;
    const char *name = store_kind_name(STORE_SUPPLEMENT);
    if (!file || draft_entry_has(&build->draft, name, file->image))
        return true;
    AUTO_FREE char *shared =
        store_path(build->import->search.store, &file->build_id, STORE_DEBUGINFO);
    CLEANUP(file_unmap) struct bytes stored = {0};
    bool can_share = shared && file_map(shared, &stored, NULL) && bytes_equal(stored, file->image);
    return draft_put(&build->draft, name, file->image, can_share ? shared : file->path, error);
}

/* A program with a symbol table but no DWARF is kept once, as the executable. */
static const struct elf_file *executable_to_keep(const struct debug_files *files)
{
    const struct elf_file *file = files->dwarf ? NULL : debug_files_debuginfo(files);
    return file && (file->holdings & ELF_HOLDS_CODE) ? file : files->executable;
}

static const struct elf_file *debuginfo_to_keep(const struct debug_files *files)
{
    const struct elf_file *file = debug_files_debuginfo(files);
    if (!file && !files->executable)
        return files->named;
    return !files->dwarf && file == executable_to_keep(files) ? NULL : file;
}

static bool has_split_files(const struct import *import)
{
    return import->arrivals.count && !import->arrivals.items[0].id.size;
}

/* The stored package is the first to be read, so a blanked one would hide the sound one. */
static void drop_blanked_package(struct build *build)
{
    struct dwarf_sources sources = debug_files_dwarf_sources(&build->files);
    AUTO_FREE char *path = store_path(build->import->search.store, &build->draft.id, STORE_PACKAGE);
    CLEANUP(file_unmap) struct bytes stored = {0};
    if (!sources.main || !path || !file_map(path, &stored, NULL))
        return;
    for (unsigned attempt = 1;; attempt++) {
        AUTO_FREE char *candidate = sources.package_path(sources.context, attempt);
        CLEANUP(file_unmap) struct bytes other = {0};
        if (!candidate)
            return;
        if (file_map(candidate, &other, NULL) && is_blanked_copy(stored, other))
            draft_delete(&build->draft, STORE_PACKAGE);
    }
}

/* Decodes the files if that is called for, and tells what that has shown. */
static enum standing index_if_needed(struct build *build, unsigned threads)
{
    struct debug_files *files = &build->files;
    const struct draft *draft = &build->draft;
    if (is_supplement(debuginfo_to_keep(files)) ||
        (build->import->options.skip_index && !has_split_files(build->import)))
        return STANDING_UNKNOWN;
    AUTO_FREE char *index = store_path(build->import->search.store, &draft->id, STORE_INDEX);
    build->had_current_index = index && index_is_current(index, files);
    /* Only decoding tells which split files there should be. */
    if (build->had_current_index && !store_entry_has(&build->before, STORE_PACKAGE) &&
        !build->before.split_files &&
        !is_worth_keeping(draft, STORE_DEBUGINFO, debuginfo_to_keep(files), STANDING_UNKNOWN) &&
        !is_worth_keeping(draft, STORE_EXECUTABLE, executable_to_keep(files), STANDING_UNKNOWN))
        return STANDING_UNKNOWN;
    drop_blanked_package(build);
    if (!index_debug_files(files, threads, &build->outcome, &build->flaw))
        return STANDING_FLAWED;
    build->flaw.status = SYMD_OK;
    return build->had_current_index ? STANDING_UNKNOWN : STANDING_PROVEN;
}

static bool draft_main_files(struct build *build, enum standing standing, struct symd_error *error)
{
    struct draft *draft = &build->draft;
    const struct elf_file *debuginfo = debuginfo_to_keep(&build->files);
    const struct elf_file *executable = executable_to_keep(&build->files);
    if (!is_worth_keeping(draft, STORE_DEBUGINFO, debuginfo, standing))
        debuginfo = NULL;
    if (!is_worth_keeping(draft, STORE_EXECUTABLE, executable, standing))
        executable = NULL;
    /* An index of the poorer files would hide the richer ones. */
    if ((debuginfo || executable) && !build->outcome.image && !build->had_current_index)
        draft_delete(draft, STORE_INDEX);
    return keep_files(draft, debuginfo, executable, error) &&
           keep_name(draft, choose_name(build), executable != NULL, error);
}

static bool draft_index(struct build *build, struct symd_error *error)
{
    const char *name = store_kind_name(STORE_INDEX);
    struct bytes index = {build->outcome.image, build->outcome.size};
    return !index.data || draft_entry_has(&build->draft, name, index) ||
           draft_put(&build->draft, name, index, NULL, error);
}

/* An entry is automatic until somebody asks for it. */
static bool mark_entry(const struct build *build, struct symd_error *error)
{
    bool is_automatic = build->import->options.automatic;
    return (is_automatic && build->before.kinds) ||
           store_mark(build->import->search.store, &build->draft.id, STORE_AUTOMATIC, is_automatic,
                      error);
}

static bool store_build(struct build *build, unsigned threads, struct symd_error *error)
{
    struct debug_files *files = &build->files;
    struct draft *draft = &build->draft;
    struct workspace *workspace = import_workspace(build->import, error);
    if (!workspace || !locate(build, error))
        return false;
    if (files->supplement) {
        struct build_id id;
        const char *link = elf_read_supplement_link(files->dwarf, &id);
        if (!keep_single_file(workspace, STORE_DEBUGINFO, files->supplement, path_base_name(link),
                              error))
            return false;
    }
    if (!draft_begin(draft, workspace, &files->build_id, error) || !check_identity(build, error))
        return false;
    store_read_entry(workspace->store, &draft->id, &build->before);
    enum standing standing = index_if_needed(build, threads);
    if (!draft_split_files(build, error))
        return false;
    if (build->job->only_split_files && draft->names.count == 0)
        return true;
    return draft_supplement(build, error) && draft_main_files(build, standing, error) &&
           draft_index(build, error) && draft_commit(draft, error) && mark_entry(build, error);
}

static void name_origins_in(struct symd_error *error, const struct build_job *job)
{
    for (size_t i = 0; i < job->count; i++)
        name_origin_in(error, &job->arrivals[i]);
}

static void report(struct build *build)
{
    const struct debug_files *files = &build->files;
    struct store_entry entry;
    store_read_entry(build->import->search.store, &files->build_id, &entry);
    struct build_id_text id = build_id_format(&files->build_id);
    struct symd_cache_addition addition = {id.hex, entry.name, describe_debug_files(files),
                                           build->draft.names.count != 0};
    import_report(build->import, &addition);

    name_origins_in(&build->flaw, build->job);
    if (build->flaw.status == SYMD_ERROR_NOT_FOUND)
        search_notify(&build->import->search, SYMD_NOTICE_WARNING, "%s", build->flaw.message);
    else if (build->flaw.status != SYMD_OK)
        import_fail(build->import, &build->flaw);
}

bool import_build(struct import *import, const struct build_job *job, unsigned threads)
{
    CLEANUP(build_free) struct build build = {.import = import, .job = job};
    struct symd_error error;
    if (!store_build(&build, threads, &error)) {
        name_origins_in(&error, job);
        import_fail(import, &error);
        return false;
    }
    store_note_origin(import->search.store, build.files.named);
    bool changed = build.draft.names.count != 0;
    if (changed || !job->only_split_files)
        report(&build);
    return changed;
}
