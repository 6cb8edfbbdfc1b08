/* symd cache list */
#include "symd/base/size.h"
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"
#include "symd/import/check.h"

#include <inttypes.h>

enum {
    WIDEST_NAME_COLUMN = 40
};

/* The kinds of file that an entry has, each between `quote`s. */
static void append_kinds(struct text *out, const struct store_entry *entry, const char *quote)
{
    const char *separator = "";
    for (enum store_kind kind = 0; kind < STORE_KIND_COUNT; kind++) {
        if (kind == STORE_NAME || !store_entry_has(entry, kind))
            continue;
        text_format(out, "%s%s%s%s", separator, quote, store_kind_name(kind), quote);
        separator = ",";
    }
    if (entry->split_files)
        text_format(out, "%s%sdwo%s", separator, quote, quote);
}

static void append_time(struct text *out, time_t time, bool is_for_programs)
{
    struct tm parts;
    char text[64] = "?";
    if (is_for_programs && gmtime_r(&time, &parts))
        strftime(text, sizeof text, "%FT%TZ", &parts);
    else if (localtime_r(&time, &parts))
        strftime(text, sizeof text, "%F %R", &parts);
    text_string(out, text);
}

static void append_json(struct text *out, const struct store *store, const store_entries *entries)
{
    text_char(out, '[');
    vector_each(entry, entries) {
        text_format(out, "%s\n{\"build_id\":\"%s\",\"name\":", entry == entries->items ? "" : ",",
                    build_id_format(&entry->id).hex);
        text_json_string(out, *entry->name ? entry->name : NULL);
        text_format(out, ",\"detail\":\"%s\",\"holds\":[", entry_detail(store, entry));
        append_kinds(out, entry, "\"");
        text_format(out, "],\"size\":%" PRIu64 ",\"last_use\":\"", entry->size);
        append_time(out, entry->last_use, true);
        text_string(out, "\"}");
    }
    text_string(out, entries->count ? "\n]\n" : "]\n");
}

static void append_table(struct text *out, const struct store *store, const store_entries *entries)
{
    size_t id_width = strlen("BUILD-ID");
    size_t name_width = strlen("NAME");
    vector_each(entry, entries) {
        id_width = max_u64(id_width, (uint64_t)entry->id.size * 2);
        name_width = max_u64(name_width, min_u64(strlen(entry->name), WIDEST_NAME_COLUMN));
    }
    text_format(out, "%-*s  %-*s  %8s  %-16s  HOLDS\n", (int)id_width, "BUILD-ID", (int)name_width,
                "NAME", "SIZE", "LAST USE");
    vector_each(entry, entries) {
        const char *name = *entry->name ? entry->name : "?";
        text_format(out, "%-*s  ", (int)id_width, build_id_format(&entry->id).hex);
        text_printable(out, name);
        text_format(out, "%*s  %8s  ", (int)(name_width - min_u64(strlen(name), name_width)), "",
                    size_format(entry->size).text);
        append_time(out, entry->last_use, false);
        text_format(out, "  %s: ", entry_detail(store, entry));
        append_kinds(out, entry, "");
        text_char(out, '\n');
    }
}

int cache_list(struct cache_request *request)
{
    AUTO_VECTOR store_entries entries = {0};
    AUTO_TEXT struct text out = {0};
    bool ok = cache_select(request, &entries);
    if (request->json)
        append_json(&out, request->store, &entries);
    else if (entries.count)
        append_table(&out, request->store, &entries);
    else if (ok)
        text_format(&out, "The cache in %s is empty.\n", request->store->directory);
    console_write(&out);
    return ok ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
