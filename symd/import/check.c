#include "symd/import/check.h"

#include "cache/draft.h"
#include "symd/base/file.h"
#include "symd/core/indexing.h"
#include "symd/core/symbolizer.h"

#include <fcntl.h>

static int open_unnoticed(const char *path)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    int descriptor = path ? open(path, flags | O_NOATIME) : -1;
    /* Only a file's owner may leave its access time alone. */
    return descriptor < 0 && path ? open(path, flags) : descriptor;
}

static unsigned holdings_of_index(const struct store *store, const struct build_id *id)
{
    AUTO_FREE char *path = store_path(store, id, STORE_INDEX);
    AUTO_CLOSE int descriptor = open_unnoticed(path);
    CLEANUP(file_unmap) struct bytes image = {0};
    struct index *index = descriptor >= 0 && file_map_descriptor(descriptor, path, &image, NULL)
                              ? index_borrow(path, image, &(struct build_id){0}, NULL)
                              : NULL;
    unsigned holdings = index ? index->holdings : 0;
    index_close(index);
    return holdings;
}

const char *entry_detail(const struct store *store, const struct store_entry *entry)
{
    unsigned holdings = store_entry_has(entry, STORE_KALLSYMS) ? ELF_HOLDS_SYMTAB : 0;
    for (enum store_kind kind = STORE_EXECUTABLE; kind <= STORE_DEBUGINFO; kind++) {
        if (!store_entry_has(entry, kind))
            continue;
        AUTO_FREE char *path = store_path(store, &entry->id, kind);
        AUTO_CLOSE int descriptor = open_unnoticed(path);
        AUTO_ELF struct elf_file *file =
            descriptor < 0 ? NULL : elf_file_read(path, descriptor, NULL);
        if (!file)
            return "unreadable";
        holdings |= file->holdings;
    }
    if (!holdings && store_entry_has(entry, STORE_INDEX))
        holdings = holdings_of_index(store, &entry->id);
    if (holdings & ELF_HOLDS_DWARF)
        return "dwarf";
    return holdings & (ELF_HOLDS_SYMTAB | ELF_HOLDS_MINI_DEBUG_INFO) ? "symbols" : "stripped";
}

struct inspection {
    const struct checking *checking;
    const struct store_entry *entry;
    struct draft draft; /* begun only for mending */
    bool lacks_index;
};

static void condemn(struct inspection *inspection, enum store_kind kind,
                    const struct symd_error *fault)
{
    const struct checking *checking = inspection->checking;
    /* One that could not be read may be sound. */
    bool can_mend = checking->workspace &&
                    (fault->status == SYMD_ERROR_DAMAGED || fault->status == SYMD_ERROR_FORMAT);
    if (can_mend)
        draft_delete(&inspection->draft, kind);
    if (can_mend && kind != STORE_INDEX) /* so that publishing it again is not skipped */
        draft_delete(&inspection->draft, STORE_PUBLISHED);
    checking->report(checking->context, fault->message, can_mend);
}

static void check_file(struct inspection *inspection, enum store_kind kind)
{
    const struct build_id *id = &inspection->entry->id;
    AUTO_FREE char *path = store_path(&inspection->checking->symbolizer->store, id, kind);
    if (!path || !store_entry_has(inspection->entry, kind))
        return;
    struct symd_error fault;
    if (kind == STORE_INDEX) {
        if (index_check_file(path, id, &fault))
            return;
        inspection->lacks_index = true;
    } else {
        AUTO_ELF struct elf_file *file = elf_file_open(path, &fault);
        bool has_own_id = kind == STORE_EXECUTABLE || kind == STORE_DEBUGINFO;
        if (file && (!has_own_id || build_id_equal(&file->build_id, id)))
            return;
        if (file)
            error_set(&fault, SYMD_ERROR_DAMAGED, "%s: has another build-id than its entry", path);
    }
    condemn(inspection, kind, &fault);
}

static struct elf_file *open_richest(const struct store *store, const struct build_id *id)
{
    AUTO_FREE char *debuginfo = store_path(store, id, STORE_DEBUGINFO);
    AUTO_FREE char *executable = store_path(store, id, STORE_EXECUTABLE);
    struct elf_file *file = debuginfo ? elf_file_open(debuginfo, NULL) : NULL;
    return file || !executable ? file : elf_file_open(executable, NULL);
}

/* An entry may be added without its split files, but it then has no index. */
static bool is_no_fault(const struct inspection *inspection, struct symd_error *error)
{
    if (error->status == SYMD_ERROR_NOT_FOUND && inspection->lacks_index)
        return true;
    struct symd_error cause = *error;
    error_set(error, cause.status, "%s (run 'symd cache remove %s', and add a sound copy)",
              cause.message, build_id_format(&inspection->entry->id).hex);
    return false;
}

static bool decode(struct inspection *inspection, struct symd_error *error)
{
    struct symd_symbolizer *symbolizer = inspection->checking->symbolizer;
    const struct build_id *id = &inspection->entry->id;
    /* What the search would warn of has been reported already. */
    struct symd_options quiet = symbolizer->options;
    quiet.notify = NULL;
    quiet.fetch = false;
    struct search search = {.store = &symbolizer->store, .options = &quiet};
    CLEANUP(debug_files_free) struct debug_files files;
    debug_files_init(&files, &search, open_richest(search.store, id), id);
    if (!files.named || !build_id_equal(&files.named->build_id, id) || is_supplement(files.named))
        return true;
    CLEANUP(index_outcome_free) struct index_outcome outcome = {0};
    if (!debug_files_locate(&files, error) ||
        !index_debug_files(&files, quiet.threads, &outcome, error))
        return is_no_fault(inspection, error);
    if (!inspection->lacks_index || !inspection->checking->workspace)
        return true;
    return draft_put(&inspection->draft, store_kind_name(STORE_INDEX),
                     (struct bytes){outcome.image, outcome.size}, NULL, error) &&
           draft_commit(&inspection->draft, error);
}

static void inspect(struct inspection *inspection)
{
    static const enum store_kind kinds[] = {STORE_EXECUTABLE, STORE_DEBUGINFO, STORE_PACKAGE,
                                            STORE_SUPPLEMENT, STORE_INDEX};
    const struct checking *checking = inspection->checking;
    const struct store *store = &checking->symbolizer->store;
    const struct store_entry *entry = inspection->entry;
    inspection->lacks_index = !store_entry_has(entry, STORE_INDEX);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        check_file(inspection, kinds[i]);
    struct symd_error error;
    if (!decode(inspection, &error))
        checking->report(checking->context, error.message, false);

    struct store_entry rest;
    if (store_read_entry(store, &entry->id, &rest))
        store_restore_last_use(store, entry);
    else if (checking->workspace) /* nothing of use is left */
        store_delete_entry(store, &entry->id, NULL);
}

void check_entry(const struct checking *checking, const struct build_id *id)
{
    const struct store *store = &checking->symbolizer->store;
    struct store_entry entry;
    struct inspection inspection = {.checking = checking, .entry = &entry};
    struct symd_error error;
    /* Either keeps writers out meanwhile. A read-only cache is checked without the lock. */
    __attribute__((unused)) AUTO_CLOSE int lock =
        checking->workspace ? -1 : store_lock_entry(store, id, true, NULL);
    if (checking->workspace && !draft_begin(&inspection.draft, checking->workspace, id, &error))
        checking->report(checking->context, error.message, false);
    else if (store_read_entry(store, id, &entry))
        inspect(&inspection);
    draft_end(&inspection.draft);
}
