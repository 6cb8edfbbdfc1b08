/* symd_cache_find(): the search, for callers that want a file rather than answers from it. */
#include "symd/import/find.h"

#include "symd/locate/fetch.h"
#include "symd/locate/places.h"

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

static char *find_without(unsigned needless, struct search *search, const struct build_id *id,
                          enum symd_file_kind kind, struct symd_error *error)
{
    CLEANUP(debug_files_free) struct debug_files files;
    debug_files_init(&files, search, NULL, id);
    files.needless = needless;
    if (!debug_files_locate(&files, error))
        return NULL;
    bool wants_code = kind == SYMD_FILE_EXECUTABLE;
    const struct elf_file *file = wants_code ? files.executable : debug_files_debuginfo(&files);
    /* The search stops at a debug file that has the code, though the store may name it twice. */
    AUTO_FREE char *stored = wants_code ? store_path(search->store, id, STORE_EXECUTABLE) : NULL;
    AUTO_ELF struct elf_file *executable = stored ? elf_file_open(stored, NULL) : NULL;
    if (executable && build_id_equal(&executable->build_id, id))
        file = executable;
    /* A client keeps what it gets, so a poorer file is no stand-in for one that is out of reach. */
    if (!(wants_code ? file : files.dwarf) && watch_get_outage(&files.watch, error))
        return NULL;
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

/* The one file may also be stored as the other, which is then the place to look. */
char *find_elf(struct search *search, const struct build_id *id, enum symd_file_kind kind,
               struct symd_error *error)
{
    struct symd_error first;
    char *path = find_without(kind == SYMD_FILE_EXECUTABLE ? ELF_HOLDS_DWARF : ELF_HOLDS_CODE,
                              search, id, kind, &first);
    if (!path && first.status == SYMD_ERROR_NOT_FOUND && search_can_fetch(search))
        return find_without(0, search, id, kind, error);
    if (!path && error)
        *error = first;
    return path;
}

bool parse_build_id(const char *hex, struct build_id *id, struct symd_error *error)
{
    *id = build_id_parse(hex);
    return id->size ||
           fail(error, SYMD_ERROR_ARGUMENT,
                "'%s' is not a build-id, which is an even number of hexadecimal digits", hex);
}

char *symd_cache_find(struct symd_symbolizer *symbolizer, const char *build_id,
                      enum symd_file_kind kind, struct symd_error *error)
{
    struct build_id id;
    if (!parse_build_id(build_id, &id, error))
        return NULL;
    if (kind == SYMD_FILE_KALLSYMS)
        return find_kallsyms(&symbolizer->search, &id, error);
    if (kind == SYMD_FILE_EXECUTABLE || kind == SYMD_FILE_DEBUGINFO)
        return find_elf(&symbolizer->search, &id, kind, error);
    error_set(error, SYMD_ERROR_ARGUMENT, "%d is not a kind of file", (int)kind);
    return NULL;
}

char *symd_cache_find_section(struct symd_symbolizer *symbolizer, const char *build_id,
                              const char *name, uint64_t *offset, uint64_t *size,
                              struct symd_error *error)
{
    struct build_id id;
    return parse_build_id(build_id, &id, error)
               ? find_section(&symbolizer->search, &id, name, offset, size, error)
               : NULL;
}

char *find_section(struct search *search, const struct build_id *id, const char *name,
                   uint64_t *offset, uint64_t *size, struct symd_error *error)
{
    CLEANUP(debug_files_free) struct debug_files files;
    debug_files_init(&files, search, NULL, id);
    if (!debug_files_locate(&files, error))
        return NULL;
    const struct elf_file *candidates[] = {debug_files_debuginfo(&files), files.executable};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const struct elf_section *section =
            candidates[i] ? elf_file_section(candidates[i], name) : NULL;
        if (!section || strcmp(section->name, name) != 0)
            continue;
        *offset = section->header.sh_offset;
        *size = elf_file_stored_bytes(candidates[i], section).size;
        char *path = strdup(candidates[i]->path);
        if (!path)
            (void)fail_memory(error);
        return path;
    }
    if (!watch_get_outage(&files.watch, error))
        error_set(error, SYMD_ERROR_NOT_FOUND, "build-id %s has no section '%s'",
                  build_id_format(id).hex, name);
    return NULL;
}

bool find_whole_id(struct symd_symbolizer *symbolizer, const struct search *search,
                   struct build_id *id, struct symd_error *error)
{
    struct symd_error failure = {0}, outage = {0};
    AUTO_FREE char *hex =
        symd_cache_complete_build_id(symbolizer, build_id_format(id).hex, &failure);
    struct build_id whole = build_id_parse(hex ? hex : "");
    if (failure.status == SYMD_ERROR_MEMORY)
        return fail_memory(error);
    if (!whole.size && id->size >= SHORT_ID_SIZE)
        whole = fetch_whole_id(search, id, &outage);
    if (whole.size)
        *id = whole;
    return outage.status == SYMD_OK || fail(error, outage.status, "%s", outage.message);
}
