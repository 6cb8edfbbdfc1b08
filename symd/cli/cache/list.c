/* symd cache list */
#include "cache/notes.h"
#include "symd/base/file.h"
#include "symd/base/json.h"
#include "symd/base/size.h"
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"
#include "symd/import/check.h"

enum {
    WIDEST_NAME_COLUMN = 40
};

/* The kinds of file that an entry has. A NULL ends them. */
struct kind_names {
    const char *names[STORE_KIND_COUNT + 2];
};

static struct kind_names kinds_of(const struct store_entry *entry)
{
    struct kind_names kinds = {0};
    const char **next = kinds.names;
    for (enum store_kind kind = 0; kind <= STORE_SOURCES; kind++)
        if (kind != STORE_NAME && store_entry_has(entry, kind))
            *next++ = store_kind_name(kind);
    *next = entry->split_files ? "dwo" : NULL;
    return kinds;
}

struct time_text {
    char text[64];
};

static struct time_text format_time(time_t time)
{
    struct tm parts;
    struct time_text shown = {"?"};
    if (localtime_r(&time, &parts))
        strftime(shown.text, sizeof shown.text, "%F %R", &parts);
    return shown;
}

static void put_labels(struct json_writer *json, const struct store *store,
                       const struct store_entry *entry)
{
    AUTO_TEXT struct text labels = {0};
    store_read_set(store, &entry->id, STORE_LABELS, &labels);
    json_begin_array(json, "labels");
    size_t position = 0;
    int length;
    for (const char *start; (start = set_next(&labels, &position, &length));) {
        AUTO_FREE char *label = strndup(start, (size_t)length);
        json_put_string(json, NULL, label);
    }
    json_end_array(json);
}

static void append_notes(struct text *out, const struct store *store,
                         const struct store_entry *entry)
{
    for (enum store_kind mark = STORE_PUBLISHED; mark <= STORE_AUTOMATIC; mark++)
        if (store_entry_has(entry, mark))
            text_format(out, "  %s", store_kind_name(mark));
    AUTO_TEXT struct text labels = {0};
    store_read_set(store, &entry->id, STORE_LABELS, &labels);
    size_t position = 0;
    int length;
    for (const char *start; (start = set_next(&labels, &position, &length));) {
        AUTO_FREE char *label = string_format("  [%.*s]", length, start);
        text_printable(out, label);
    }
}

static void append_json(struct text *out, const struct store *store, const store_entries *entries)
{
    struct json_writer json = {.out = out};
    json_begin_array(&json, NULL);
    vector_each(entry, entries) {
        json_break_line(&json, 0);
        json_begin_object(&json, NULL);
        json_put_string(&json, "build_id", build_id_format(&entry->id).hex);
        json_put_string(&json, "name", *entry->name ? entry->name : NULL);
        json_put_string(&json, "detail", entry_detail(store, entry));
        json_begin_array(&json, "holds");
        struct kind_names kinds = kinds_of(entry);
        for (const char **name = kinds.names; *name; name++)
            json_put_string(&json, NULL, *name);
        json_end_array(&json);
        json_put_number(&json, "size", entry->size);
        json_put_time(&json, "last_use", entry->last_use);
        put_labels(&json, store, entry);
        json_put_bool(&json, "pinned", store_entry_has(entry, STORE_PINNED));
        json_put_bool(&json, "automatic", store_entry_has(entry, STORE_AUTOMATIC));
        json_end_object(&json);
    }
    if (entries->count)
        json_break_line(&json, 0);
    json_end_array(&json);
    json_end_line(&json);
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
        text_string(out, format_time(entry->last_use).text);
        text_format(out, "  %s: ", entry_detail(store, entry));
        struct kind_names kinds = kinds_of(entry);
        for (size_t i = 0; kinds.names[i]; i++)
            text_format(out, "%s%s", i ? "," : "", kinds.names[i]);
        append_notes(out, store, entry);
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
