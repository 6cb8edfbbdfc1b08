#include "symd/locate/locate.h"

#include "symd/base/file.h"
#include "symd/elf/links.h"
#include "symd/elf/mini_debug_info.h"
#include "symd/elf/section.h"
#include "symd/locate/fetch.h"
#include "symd/locate/keep.h"
#include "symd/locate/places.h"

#include <sys/stat.h>
#include <unistd.h>

struct hunt {
    struct debug_files *files;
    const char *link; /* the debug link of the file at hand, and its CRC */
    uint32_t link_crc;
    bool out_of_memory;
    struct symd_error outage;
};

void debug_files_init(struct debug_files *files, struct search *search, struct elf_file *named,
                      const struct build_id *build_id)
{
    *files = (struct debug_files){.search = search, .named = named};
    if (build_id)
        files->build_id = *build_id;
    else if (named)
        files->build_id = named->build_id;
}

void debug_files_free(struct debug_files *files)
{
    vector_each(file, &files->owned)
        elf_file_close(*file);
    vector_free(&files->owned);
    watch_free(&files->watch);
    elf_file_close(files->named);
    *files = (struct debug_files){0};
}

static const char *describe_holdings(const struct elf_file *file)
{
    if (file->holdings & ELF_HOLDS_DWARF)
        return "DWARF";
    if (file->holdings & ELF_HOLDS_GO_TABLES)
        return "Go's tables but no DWARF";
    if (file->holdings & ELF_HOLDS_SYMTAB)
        return "symbols but no DWARF";
    if (file->holdings & ELF_HOLDS_MINI_DEBUG_INFO)
        return "MiniDebugInfo but no DWARF";
    return file->holdings & ELF_HOLDS_DYNSYM ? "only dynamic symbols" : "no symbols";
}

bool is_supplement(const struct elf_file *file)
{
    if (!file || (file->holdings & ~(unsigned)ELF_HOLDS_DWARF))
        return false;
    vector_each(section, &file->sections)
        if ((section->header.sh_flags & SHF_ALLOC) && section->header.sh_type != SHT_NOTE)
            return false;
    return true;
}

static const struct elf_file *first_file(const struct debug_files *files)
{
    if (files->named)
        return files->named;
    return files->owned.count ? files->owned.items[0] : NULL;
}

const char *describe_debug_files(const struct debug_files *files)
{
    const struct elf_file *file = debug_files_debuginfo(files);
    if (!file)
        file = files->executable ? files->executable : first_file(files);
    return is_supplement(file) ? "shared DWARF" : describe_holdings(file);
}

static bool own(struct hunt *hunt, struct elf_file *file)
{
    if (vector_push(&hunt->files->owned, file))
        return true;
    elf_file_close(file);
    hunt->out_of_memory = true;
    return false;
}

static enum symd_notice notice_for(enum clue clue)
{
    return clue == CLUE_GUESS ? SYMD_NOTICE_SEARCH : SYMD_NOTICE_WARNING;
}

static struct elf_file *open_candidate(const struct walk *walk, const char *path, enum clue clue)
{
    /* An empty file is how debuginfod's client remembers a miss, and perf has folders here. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
        search_notify(walk->search, SYMD_NOTICE_SEARCH, "%s: not there", path);
        return NULL;
    }
    struct symd_error error;
    struct elf_file *file = elf_file_open(path, &error);
    if (!file && error.status == SYMD_ERROR_MEMORY)
        ((struct hunt *)walk->context)->out_of_memory = true;
    else if (!file)
        search_notify(walk->search,
                      notice_for(error.status == SYMD_ERROR_NOT_FOUND ? CLUE_GUESS : clue),
                      "passed over %s", error.message);
    return file;
}

static bool has_wanted_id(const struct walk *walk, const struct elf_file *file, enum clue clue)
{
    if (walk->id->size && build_id_equal(&file->build_id, walk->id))
        return true;
    search_notify(walk->search, notice_for(clue),
                  "passed over %s: it is from another build (its build-id is %s, not %s)",
                  file->path, file->build_id.size ? build_id_format(&file->build_id).hex : "absent",
                  build_id_format(walk->id).hex);
    return false;
}

static void visit_supplement(struct walk *walk, const char *path, enum clue clue)
{
    struct hunt *hunt = walk->context;
    struct elf_file *file = open_candidate(walk, path, clue);
    if (!file || !has_wanted_id(walk, file, clue)) {
        elf_file_close(file);
        return;
    }
    search_notify(walk->search, SYMD_NOTICE_SEARCH, "%s: has the shared DWARF", path);
    walk->done = true;
    if (own(hunt, file))
        hunt->files->supplement = file;
}

/* DWARF that lacks its dwz file gives way to a later copy that lacks nothing. */
static void take_dwarf(struct hunt *hunt, struct elf_file *file)
{
    struct debug_files *files = hunt->files;
    struct build_id id = {0};
    const char *link = elf_read_supplement_link(file, &id);
    struct walk walk = {files->search, &id, visit_supplement, hunt, false};
    if (link && id.size)
        walk_supplements(&walk, &files->build_id, file->path, link);
    if (link && !walk.done && !(files->needless & ELF_HOLDS_DWARF)) {
        struct elf_file *fetched =
            fetch_file(files->search, &id, STORE_DEBUGINFO, path_base_name(link), &hunt->outage);
        if (fetched && own(hunt, fetched))
            files->supplement = fetched;
    }
    bool is_complete = !link || files->supplement;
    if (is_complete || !files->dwarf) {
        files->dwarf = file;
        files->missing_supplement = is_complete ? NULL : link;
    }
}

static bool wants_dwarf(const struct debug_files *files)
{
    return !files->dwarf || files->missing_supplement;
}

static bool is_complete(const struct debug_files *files)
{
    return files->executable && files->symbols && !wants_dwarf(files);
}

/* Gives the file every role that is still open and that it can fill. */
static void cast(struct hunt *hunt, struct elf_file *file)
{
    struct debug_files *files = hunt->files;
    search_notify(files->search, SYMD_NOTICE_SEARCH, "%s: has %s", file->path,
                  describe_holdings(file));
    if (!files->executable && (file->holdings & ELF_HOLDS_CODE))
        files->executable = file;
    /* A table may have lost its local symbols. */
    if (elf_symbol_table_size(file) > (files->symbols ? elf_symbol_table_size(files->symbols) : 0))
        files->symbols = file;
    if ((file->holdings & ELF_HOLDS_DWARF) && wants_dwarf(files))
        take_dwarf(hunt, file);
}

/* A stored debug file has no instructions, but the program beside it has. */
static bool is_in_entry_of_twin(const struct walk *walk, const struct elf_file *file)
{
    const struct hunt *hunt = walk->context;
    AUTO_FREE char *entry = store_file_path(walk->search->store, walk->id, "");
    return entry && starts_with(file->path, entry) &&
           store_has_twin(walk->search->store, hunt->files->named);
}

/* Build-ids decide where both files have one: tools such as dwz change a debug file's CRC. */
static bool belongs(const struct walk *walk, const struct elf_file *file, enum clue clue)
{
    const struct hunt *hunt = walk->context;
    const struct elf_file *first = first_file(hunt->files);
    const char *mismatch = NULL;
    if (hunt->link && clue != CLUE_BUILD_ID && !(walk->id->size && file->build_id.size)) {
        if (elf_debug_link_crc(file) != hunt->link_crc)
            mismatch = "its CRC is not the one in the debug link";
    } else if (!has_wanted_id(walk, file, clue)) {
        return false;
    } else if (first && (!is_same_code(first, file) || is_in_entry_of_twin(walk, file)) &&
               !((first->holdings & ELF_HOLDS_CODE) && elf_is_displaced_copy(first, file))) {
        mismatch = "the build-id is the same, but the code is not";
    }
    if (mismatch)
        search_notify(walk->search, notice_for(clue),
                      "passed over %s: it is from another build (%s)", file->path, mismatch);
    return !mismatch;
}

/* Takes over `file`, which may be NULL. */
static void consider(struct walk *walk, struct elf_file *file, enum clue clue)
{
    struct hunt *hunt = walk->context;
    if (!file || !belongs(walk, file, clue))
        elf_file_close(file);
    else if (own(hunt, file))
        cast(hunt, file);
    walk->done = hunt->out_of_memory || is_complete(hunt->files);
}

static void visit_debug_file(struct walk *walk, const char *path, enum clue clue)
{
    consider(walk, open_candidate(walk, path, clue), clue);
}

static void fetch_missing(struct walk *walk, struct debug_files *files)
{
    const char *name = files->named ? path_base_name(files->named->path) : NULL;
    struct symd_error *outage = &((struct hunt *)walk->context)->outage;
    if (!files->dwarf && !(files->needless & ELF_HOLDS_DWARF))
        consider(walk, fetch_file(files->search, walk->id, STORE_DEBUGINFO, name, outage),
                 CLUE_BUILD_ID);
    if (!files->executable && !(files->needless & ELF_HOLDS_CODE))
        consider(walk, fetch_file(files->search, walk->id, STORE_EXECUTABLE, name, outage),
                 CLUE_BUILD_ID);
}

static void unpack_mini_debug_info(struct hunt *hunt)
{
    struct debug_files *files = hunt->files;
    if (!files->executable || !(files->executable->holdings & ELF_HOLDS_MINI_DEBUG_INFO))
        return;
    struct symd_error error;
    struct elf_file *mini = elf_open_mini_debug_info(files->executable, &error);
    if (!mini) {
        search_notify(files->search, SYMD_NOTICE_DAMAGE, "%s", error.message);
    } else if (own(hunt, mini)) {
        files->symbols = mini;
        files->symbols_are_mini = true;
    }
}

bool debug_files_locate(struct debug_files *files, struct symd_error *error)
{
    struct hunt hunt = {.files = files};
    struct elf_file *named = files->named;
    if (named)
        cast(&hunt, named);
    if (!is_complete(files)) {
        struct walk walk = {files->search, &files->build_id, visit_debug_file, &hunt, false};
        hunt.link = named ? elf_read_debug_link(named, &hunt.link_crc) : NULL;
        walk_debug_files(&walk, named ? named->path : NULL, hunt.link);
        fetch_missing(&walk, files);
    }
    if (!files->symbols)
        unpack_mini_debug_info(&hunt);
    if (hunt.out_of_memory)
        return fail_memory(error);
    if (hunt.outage.status != SYMD_OK)
        watch_set_outage(&files->watch, &hunt.outage);
    if (!first_file(files) && hunt.outage.status != SYMD_OK)
        return fail(error, hunt.outage.status, "cannot tell whether there is a build %s: %s",
                    build_id_format(&files->build_id).hex, hunt.outage.message);
    if (!first_file(files))
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no file with build-id %s was found; add one with 'symd cache add', or use "
                    "--debug-dir or --fetch",
                    build_id_format(&files->build_id).hex);
    return true;
}

bool debug_files_are_intact(struct debug_files *files)
{
    const struct store *store = files->search->store;
    vector_each(file, &files->owned)
        if (!file_is_intact(store, (*file)->path, &(*file)->stamp))
            return false;
    return (!files->named || file_is_intact(store, files->named->path, &files->named->stamp)) &&
           watch_is_intact(&files->watch, store);
}

/* Picks the file at one position among those of a walk that exist, counting each file once. */
struct pick {
    struct watch *watch;
    unsigned position;
    VECTOR(struct stat) seen;
    char *path;
};

static void visit_split_file(struct walk *walk, const char *path, enum clue clue)
{
    (void)clue;
    struct pick *pick = walk->context;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    vector_each(seen, &pick->seen)
        if (exists && seen->st_dev == status.st_dev && seen->st_ino == status.st_ino)
            return;
    if (pick->seen.count == pick->position) {
        search_notify(walk->search, SYMD_NOTICE_SEARCH, "%s: %s", path,
                      exists ? "may have split DWARF" : "not there");
        exists = watch_path(pick->watch, path);
        pick->path = exists ? strdup(path) : NULL;
        walk->done = exists;
    } else if (exists) {
        walk->done = !vector_push(&pick->seen, status);
    }
}

/* With no request, this looks for packages. */
static char *local_split_path(struct debug_files *files, const struct split_request *request,
                              unsigned attempt)
{
    const struct elf_file *program = files->executable ? files->executable : files->named;
    const char *paths[] = {files->dwarf->path, NULL, NULL};
    if (program && program != files->dwarf)
        paths[1] = program->path;
    struct pick pick = {.watch = &files->watch, .position = attempt};
    struct walk walk = {files->search, &files->build_id, visit_split_file, &pick, false};
    if (request)
        walk_split_files(&walk, paths, request);
    else
        walk_packages(&walk, paths);
    vector_free(&pick.seen);
    return pick.path;
}

bool debug_files_fetch_split(struct debug_files *files, const char *name)
{
    struct fetch_extra extra = {&files->build_id, name, .is_sound = is_elf_file};
    struct symd_error outage = {0};
    bool has_come = fetch_extra(files->search, &extra, &outage);
    if (outage.status != SYMD_OK)
        watch_set_outage(&files->watch, &outage);
    return has_come;
}

/* A download is the last candidate, and then the first, since it is in the cache. */
static char *split_path(const void *context, const struct split_request *request, unsigned attempt)
{
    struct debug_files *files = (struct debug_files *)context; /* only its watch changes */
    char *path = local_split_path(files, request, attempt);
    if (path || !search_can_fetch(files->search))
        return path;
    struct store_name unit_name = store_split_name(request ? request->id : 0);
    const char *name = request ? unit_name.text : store_kind_name(STORE_PACKAGE);
    path = store_file_path(files->search->store, &files->build_id, name);
    if (path && access(path, F_OK) != 0 && debug_files_fetch_split(files, name) &&
        watch_path(&files->watch, path))
        return path;
    if (request)
        watch_note_unfound(&files->watch, unit_name);
    free(path);
    return NULL;
}

static char *package_path(const void *context, unsigned attempt)
{
    return split_path(context, NULL, attempt);
}

struct dwarf_sources debug_files_dwarf_sources(const struct debug_files *files)
{
    return (struct dwarf_sources){files->dwarf, files->supplement, package_path, split_path, files};
}
