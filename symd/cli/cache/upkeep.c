/* symd cache remove, pin, unpin, check and gc */
#include "cache/collect.h"
#include "cache/notes.h"
#include "symd/base/file.h"
#include "symd/base/size.h"
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"
#include "symd/import/check.h"

static int report_error(const struct symd_error *error)
{
    console_message("%s", error->message);
    return EXIT_BAD_INPUT;
}

static void report_done(const struct store_entry *entry, const char *deed)
{
    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s  %s  ", build_id_format(&entry->id).hex, deed);
    text_printable(&line, entry->name);
    text_char(&line, '\n');
    console_write(&line);
}

int cache_remove(struct cache_request *request)
{
    if (request->all == (request->argument_count != 0))
        return console_usage_error("cache", "name the entries to remove, or else give --all");
    AUTO_VECTOR store_entries entries = {0};
    int status = cache_select(request, &entries) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
    struct symd_error error;
    if (request->all && status == EXIT_SUCCESS)
        store_clear_receipts(request->store);
    vector_each(entry, &entries) {
        if (store_remove(request->store, &entry->id, &error))
            report_done(entry, "removed");
        else
            status = report_error(&error);
    }
    return status;
}

static int set_pins(struct cache_request *request, bool is_set)
{
    if (request->argument_count == 0)
        return console_usage_error("cache", "name the entries to %s", is_set ? "pin" : "unpin");
    AUTO_VECTOR store_entries entries = {0};
    int status = cache_select(request, &entries) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
    vector_each(entry, &entries) {
        struct symd_error error;
        AUTO_CLOSE int lock = store_lock_entry(request->store, &entry->id, true, &error);
        if (lock >= 0 && store_mark(request->store, &entry->id, STORE_PINNED, is_set, &error))
            report_done(entry, is_set ? "pinned" : "unpinned");
        else
            status = report_error(&error);
    }
    return status;
}

int cache_pin(struct cache_request *request)
{
    return set_pins(request, true);
}

int cache_unpin(struct cache_request *request)
{
    return set_pins(request, false);
}

struct tally {
    size_t faults;
    size_t mended;
};

static void report_fault(void *context, const char *message, bool is_mended)
{
    struct tally *tally = context;
    tally->faults++;
    tally->mended += is_mended;
    console_message("%s%s", message, is_mended ? " (deleted)" : "");
}

int cache_check(struct cache_request *request)
{
    AUTO_VECTOR store_entries entries = {0};
    bool ok = cache_select(request, &entries);
    if (!ok && entries.count == 0)
        return EXIT_BAD_INPUT;
    struct tally tally = {0};
    struct checking checking = {request->search.symbolizer, NULL, report_fault, &tally};
    CLEANUP(workspace_close) struct workspace workspace = {0};
    struct symd_error error;
    if (request->repair && entries.count) {
        if (!workspace_open(&workspace, request->store, &error))
            return report_error(&error);
        checking.workspace = &workspace;
    }
    uint64_t total = 0;
    uint64_t done = 0;
    vector_each(entry, &entries)
        total += entry->size;
    vector_each(entry, &entries) {
        console_progress("checking", done, total);
        check_entry(&checking, &entry->id);
        done += entry->size;
    }
    console_end_progress();

    AUTO_TEXT struct text line = {0};
    text_format(&line, "%zu %s checked, ", entries.count, entries.count == 1 ? "entry" : "entries");
    if (tally.faults == 0)
        text_string(&line, "all sound\n");
    else if (request->repair)
        text_format(&line, "%zu of %zu faults repaired\n", tally.mended, tally.faults);
    else
        text_format(&line, "%zu %s; 'symd cache check --repair' mends what it can\n", tally.faults,
                    tally.faults == 1 ? "fault" : "faults");
    console_write(&line);
    return ok && tally.faults == tally.mended ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

int cache_gc(struct cache_request *request)
{
    if (request->argument_count)
        return console_usage_error("cache",
                                   "'cache gc' takes only --max-size and --max-age, not '%s'",
                                   request->arguments[0]);
    struct collection collection = {.max_size = request->max_size, .max_age = request->max_age};
    struct symd_error error;
    if (!store_collect(request->store, &collection, &error))
        return report_error(&error);
    AUTO_TEXT struct text line = {0};
    text_format(&line, "Removed %zu %s and %zu %s; the cache went from %s to %s.\n",
                collection.entries_removed, collection.entries_removed == 1 ? "entry" : "entries",
                collection.indexes_removed, collection.indexes_removed == 1 ? "index" : "indexes",
                size_format(collection.size_before).text, size_format(collection.size_after).text);
    console_write(&line);
    if (collection.pinned_size > collection.max_size)
        console_message("%s is pinned or published, and was kept; see 'symd cache unpin'",
                        size_format(collection.pinned_size).text);
    return EXIT_SUCCESS;
}
