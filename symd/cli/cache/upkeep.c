/* symd cache remove, check and gc */
#include "symd/base/size.h"
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"
#include "symd/import/check.h"

static int report_error(const struct symd_error *error)
{
    console_message("%s", error->message);
    return EXIT_BAD_INPUT;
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
    AUTO_TEXT struct text line = {0};
    vector_each(entry, &entries) {
        if (!store_remove(request->store, &entry->id, &error)) {
            status = report_error(&error);
            continue;
        }
        text_format(&line, "%s  removed  ", build_id_format(&entry->id).hex);
        text_printable(&line, entry->name);
        text_char(&line, '\n');
        console_write(&line);
    }
    return status;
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
    return EXIT_SUCCESS;
}
