#include "symd/serve/modules.h"

#include "cache/notes.h"
#include "symd/base/clock.h"
#include "symd/base/file.h"
#include "symd/base/hash.h"
#include "symd/core/freshness.h"
#include "symd/serve/faults.h"

#include <ctype.h>
#include <malloc.h>
#include <utlist.h>

/* A key is one of these and then the name. */
enum {
    BY_PATH = 'p',
    BY_BUILD_ID = 'b'
};

static struct open_module *entry_new(char kind, const char *name)
{
    size_t length = strlen(name);
    struct open_module *entry = calloc(1, sizeof *entry + length + 2);
    if (!entry)
        return NULL;
    entry->key[0] = kind;
    for (size_t i = 0; i < length; i++)
        entry->key[i + 1] = (char)(kind == BY_PATH ? name[i] : tolower((unsigned char)name[i]));
    return entry;
}

static void close_entries(struct open_module *list)
{
    for (struct open_module *next; list; list = next) {
        next = list->next;
        symd_module_close(list->module);
        free(list);
    }
}

/* Takes over `fresh`, and returns it or the entry that already has its key. */
static struct open_module *find_or_add(struct module_table *table, struct open_module *fresh)
{
    HOLD_LOCK(&table->lock);
    struct open_module *entry;
    HASH_FIND_STR(table->by_key, fresh->key, entry);
    if (entry) {
        free(fresh);
        if (entry->users == 0)
            DL_DELETE(table->idle, entry);
    } else {
        entry = fresh;
        HASH_ADD_STR(table->by_key, key, entry);
        entry->is_listed = HASH_WAS_ADDED(entry);
        table->counts.open++;
    }
    entry->users++;
    return entry;
}

/* Under the lock. Whoever has the entry may go on using it, but nobody else will find it. */
static void unlist(struct module_table *table, struct open_module *entry)
{
    if (entry->is_listed)
        HASH_DELETE(hh, table->by_key, entry); /* NOLINT(clang-analyzer-core.NullDereference) */
    entry->is_listed = false;
}

static void note_use(struct module_table *table, const struct open_module *entry)
{
    const char *hex = symd_module_info(entry->module)->build_id, *name = entry->key + 1;
    struct build_id id = build_id_parse(hex ? hex : "");
    store_touch(&table->symbolizer->store, &id);
    if (table->indexer && module_wants_index(entry->module))
        indexer_request(table->indexer, entry->key[0] == BY_PATH
                                            ? (struct module_name){.path = name}
                                            : (struct module_name){.build_id = hex});
}

/* Only one borrower does it; the others go on with the module as it is. */
static bool passes_review(struct module_table *table, struct open_module *entry)
{
    const uint64_t rest_factor = 20, longest_rest = 5 * SECOND;
    uint64_t start = clock_steady(), due = entry->review_at;
    if (start < due || !atomic_compare_exchange_strong(&entry->review_at, &due, UINT64_MAX))
        return true;
    bool could_improve = module_could_improve(entry->module);
    if (!could_improve)
        note_use(table, entry);
    uint64_t end = clock_steady();
    entry->review_at = end + min_u64(max_u64(SECOND, rest_factor * (end - start)), longest_rest);
    return !could_improve;
}

/* A fault does not say whose it was, so every module pays for it by being opened again. */
static bool has_met_no_fault(const struct open_module *entry)
{
    return faults_count() == entry->faults_before;
}

static void open_entry(struct module_table *table, struct open_module *entry)
{
    const char *name = entry->key + 1;
    entry->faults_before = faults_count();
    entry->module = (entry->key[0] == BY_PATH ? symd_module_open : symd_module_open_build_id)(
        table->symbolizer, name, &entry->error);
    if (entry->module) {
        const char *id = symd_module_info(entry->module)->build_id;
        struct file_stamp stamp = id ? (struct file_stamp){0} : file_stamp_of_path(name);
        entry->identity = id ? hash_bytes(id, strlen(id)) : hash_bytes(&stamp, sizeof stamp);
        entry->review_at = clock_steady() + SECOND;
        note_use(table, entry);
    }
    HOLD_LOCK(&table->lock);
    if (entry->module)
        entry->serial = ++table->counts.opened;
    else
        unlist(table, entry);
}

static void retire(struct module_table *table, struct open_module *entry)
{
    HOLD_LOCK(&table->lock);
    table->counts.replaced += entry->is_listed;
    unlist(table, entry);
}

static struct open_module *borrow(struct module_table *table, char kind, const char *name,
                                  struct symd_error *error)
{
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct open_module *entry = entry_new(kind, name);
        if (!entry) {
            (void)fail_memory(error);
            return NULL;
        }
        entry = find_or_add(table, entry);
        bool is_new = once_begin(&entry->opened);
        if (is_new) {
            open_entry(table, entry);
            once_end(&entry->opened);
        }
        if (!entry->module) {
            *error = entry->error;
            module_table_give_back(table, entry);
            return NULL;
        }
        /* Its entry in the cache may keep changing, as split DWARF is downloaded. */
        if (is_new || (attempt + 1 == MOST_ATTEMPTS && open_module_is_intact(entry)) ||
            (has_met_no_fault(entry) && symd_module_is_current(entry->module) &&
             passes_review(table, entry)))
            return entry;
        retire(table, entry);
        module_table_give_back(table, entry);
    }
    (void)fail_changing((struct module_name){.path = name}, error);
    return NULL;
}

struct open_module *module_table_borrow(struct module_table *table, struct module_name name,
                                        struct symd_error *error)
{
    struct open_module *entry = name.path ? borrow(table, BY_PATH, name.path, error) : NULL;
    if (!name.build_id)
        return entry;
    const char *id = entry ? symd_module_info(entry->module)->build_id : NULL;
    if (id && strcasecmp(id, name.build_id) == 0)
        return entry;
    module_table_give_back(table, entry);
    return borrow(table, BY_BUILD_ID, name.build_id, error);
}

/* Under the lock: moves an entry that nobody uses from the table's books to a list. */
static void write_off(struct module_table *table, struct open_module *entry,
                      struct open_module **list)
{
    unlist(table, entry);
    table->counts.open--;
    table->counts.memory -= entry->memory;
    LL_PREPEND(*list, entry);
}

/* Returns the entries to be closed. */
static struct open_module *settle(struct module_table *table, struct open_module *entry,
                                  uint64_t memory)
{
    HOLD_LOCK(&table->lock);
    struct module_counts *counts = &table->counts;
    struct open_module *closing = NULL;
    memory = max_u64(memory, entry->memory); /* another user may have measured it later */
    counts->memory += memory - entry->memory;
    entry->memory = memory;
    if (--entry->users == 0) {
        /* One that can never fit must not push out all the others first. */
        bool is_too_large = entry->is_listed && memory > table->max_memory;
        counts->evicted += is_too_large;
        if (entry->is_listed && !is_too_large)
            DL_APPEND(table->idle, entry);
        else
            write_off(table, entry, &closing);
    }
    while (table->idle && (counts->memory > table->max_memory || counts->open > MOST_MODULES)) {
        struct open_module *oldest = table->idle;
        DL_DELETE(table->idle, oldest);
        write_off(table, oldest, &closing);
        counts->evicted++;
    }
    return closing;
}

void module_table_give_back(struct module_table *table, struct open_module *entry)
{
    if (!entry)
        return;
    uint64_t memory = entry->module ? symd_module_memory(entry->module) : 0;
    struct open_module *closing = settle(table, entry, memory);
    close_entries(closing);
    if (closing && memory)
        malloc_trim(0); /* or each thread's heap would keep its own high-water mark */
}

bool open_module_is_intact(const struct open_module *entry)
{
    return has_met_no_fault(entry) && module_is_intact(entry->module);
}

bool fail_changing(struct module_name name, struct symd_error *error)
{
    return fail(error, SYMD_ERROR_IO, "%s: changed while it was being read; ask again",
                name.path ? name.path : name.build_id);
}

struct module_counts module_table_counts(struct module_table *table)
{
    HOLD_LOCK(&table->lock);
    return table->counts;
}

void module_table_free(struct module_table *table)
{
    HASH_CLEAR(hh, table->by_key);
    close_entries(table->idle);
    table->idle = NULL;
}
