/* symd_cache_find(): the search, for callers that want a file rather than answers from it. */
#include "symd/locate/places.h"
#include "symd/symbolizer.h"

#include <symd/cache.h>
#include <unistd.h>

static void visit_kallsyms(struct walk *walk, const char *path, enum clue clue)
{
    (void)clue;
    walk->done = access(path, R_OK) == 0;
    search_notify(walk->search, SYMD_NOTICE_SEARCH, "%s: %s", path,
                  walk->done ? "found" : "not there");
    if (walk->done)
        walk->context = strdup(path);
}

static char *find_kallsyms(const struct search *search, const struct build_id *id,
                           struct symd_error *error)
{
    struct walk walk = {search, id, visit_kallsyms, NULL, false};
    walk_kallsyms(&walk);
    if (!walk.done)
        error_set(error, SYMD_ERROR_NOT_FOUND,
                  "no kallsyms with build-id %s was found; add the tarball from 'perf archive'",
                  build_id_format(id).hex);
    else if (!walk.context)
        (void)fail_memory(error);
    return walk.context;
}

static char *find_elf(struct search *search, const struct build_id *id, enum symd_file_kind kind,
                      struct symd_error *error)
{
    CLEANUP(debug_files_free) struct debug_files files;
    debug_files_init(&files, search, NULL, id);
    if (!debug_files_locate(&files, error))
        return NULL;
    bool wants_code = kind == SYMD_FILE_EXECUTABLE;
    const struct elf_file *file = wants_code ? files.executable : debug_files_debuginfo(&files);
    /* The search stops at a debug file that has the code, though the store may name it twice. */
    AUTO_FREE char *stored = wants_code ? store_path(search->store, id, STORE_EXECUTABLE) : NULL;
    AUTO_ELF struct elf_file *executable = stored ? elf_file_open(stored, NULL) : NULL;
    if (executable && build_id_equal(&executable->build_id, id))
        file = executable;
    char *path = file ? strdup(file->path) : NULL;
    if (!file)
        error_set(error, SYMD_ERROR_NOT_FOUND,
                  "build-id %s has only %s; add its %s with 'symd cache add'",
                  build_id_format(id).hex, wants_code ? "a debug file" : "a stripped executable",
                  wants_code ? "executable" : "debug file");
    else if (!path)
        (void)fail_memory(error);
    return path;
}

char *symd_cache_find(struct symd_symbolizer *symbolizer, const char *build_id,
                      enum symd_file_kind kind, struct symd_error *error)
{
    struct build_id id = build_id_parse(build_id);
    if (!id.size)
        error_set(error, SYMD_ERROR_ARGUMENT,
                  "'%s' is not a build-id, which is an even number of hexadecimal digits",
                  build_id);
    else if (kind == SYMD_FILE_KALLSYMS)
        return find_kallsyms(&symbolizer->search, &id, error);
    else if (kind == SYMD_FILE_EXECUTABLE || kind == SYMD_FILE_DEBUGINFO)
        return find_elf(&symbolizer->search, &id, kind, error);
    else
        error_set(error, SYMD_ERROR_ARGUMENT, "%d is not a kind of file", (int)kind);
    return NULL;
}
