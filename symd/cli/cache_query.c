/* symd cache list and find, and how arguments pick entries. */
#include "symd/cli/cache_commands.h"
#include "symd/cli/console.h"
#include "symd/elf/file.h"
#include "symd/import/check.h"

#include <base/size.h>
#include <inttypes.h>
#include <strings.h>
#include <symd/cache.h>

enum {
    SHORTEST_PREFIX = 4,
    WIDEST_NAME_COLUMN = 40
};

static struct build_id build_id_of(const char *word)
{
    AUTO_ELF struct elf_file *file = elf_file_open(word, NULL);
    return file ? file->build_id : build_id_parse(word);
}

/* Ways for a word to mean an entry, from the most exact. */
enum match {
    MATCH_BUILD_ID,
    MATCH_NAME,
    MATCH_PREFIX,
    MATCH_COUNT
};

static bool matches(const struct store_entry *entry, enum match match, const char *word,
                    const struct build_id *id)
{
    if (match == MATCH_BUILD_ID)
        return build_id_equal(&entry->id, id);
    if (match == MATCH_NAME)
        return *word && strcmp(entry->name, word) == 0;
    return strlen(word) >= SHORTEST_PREFIX &&
           strncasecmp(build_id_format(&entry->id).hex, word, strlen(word)) == 0;
}

/* Appends those of `all` that `word` means. False, after a message, if it is ambiguous. */
static bool pick(const store_entries *all, const char *word, store_entries *picked)
{
    struct build_id id = build_id_of(word);
    size_t before = picked->count;
    enum match match = 0;
    for (; match < MATCH_COUNT && picked->count == before; match++)
        vector_each(entry, all)
            if (matches(entry, match, word, &id) && !vector_push(picked, *entry))
                console_out_of_memory();
    if (match < MATCH_COUNT || picked->count <= before + 1)
        return true;
    console_message("%zu build-ids start with %s; give more digits", picked->count - before, word);
    picked->count = before;
    return false;
}

static bool list_all(const struct store *store, store_entries *entries)
{
    struct symd_error error;
    if (store_list(store, "", entries, &error))
        return true;
    console_message("%s", error.message);
    return false;
}

static bool contains(const store_entries *entries, const struct build_id *id)
{
    vector_each(entry, entries)
        if (build_id_equal(&entry->id, id))
            return true;
    return false;
}

bool cache_select(const struct cache_request *request, store_entries *entries)
{
    if (request->argument_count == 0)
        return list_all(request->store, entries);
    AUTO_VECTOR store_entries all = {0};
    if (!list_all(request->store, &all))
        return false;
    bool ok = true;
    for (size_t i = 0; i < request->argument_count; i++) {
        AUTO_VECTOR store_entries picked = {0};
        if (pick(&all, request->arguments[i], &picked) && picked.count == 0)
            console_message("'%s' is not in the cache; see 'symd cache list'",
                            request->arguments[i]);
        ok = ok && picked.count;
        vector_each(entry, &picked)
            if (!contains(entries, &entry->id) && !vector_push(entries, *entry))
                console_out_of_memory();
    }
    return ok;
}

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

/* None, after a message, unless `word` means exactly one build. */
static struct build_id build_id_to_find(const struct store *store, const char *word)
{
    AUTO_VECTOR store_entries all = {0};
    AUTO_VECTOR store_entries picked = {0};
    store_list(store, "", &all, NULL); /* the other places can be searched without a cache */
    if (!pick(&all, word, &picked))
        return (struct build_id){0};
    if (picked.count > 1) {
        console_message("%zu entries are called %s; give a build-id from 'symd cache list'",
                        picked.count, word);
        return (struct build_id){0};
    }
    struct build_id id = picked.count ? picked.items[0].id : build_id_of(word);
    if (!id.size)
        console_message(
            "'%s' is not a build-id, a name in the cache, or a file that has a build-id", word);
    return id;
}

static char *find_index(const struct store *store, const struct build_id *id,
                        struct symd_error *error)
{
    struct store_entry entry;
    error_set(error, SYMD_ERROR_NOT_FOUND, "build-id %s has no index; 'symd cache add' builds one",
              build_id_format(id).hex);
    return store_read_entry(store, id, &entry) && store_entry_has(&entry, STORE_INDEX)
               ? store_path(store, id, STORE_INDEX)
               : NULL;
}

/* The richest file that there is. The error is that of the first attempt. */
static char *find_any(struct symd_symbolizer *symbolizer, const char *id, struct symd_error *error)
{
    char *path = symd_cache_find(symbolizer, id, SYMD_FILE_DEBUGINFO, error);
    if (!path)
        path = symd_cache_find(symbolizer, id, SYMD_FILE_KALLSYMS, NULL);
    return path ? path : symd_cache_find(symbolizer, id, SYMD_FILE_EXECUTABLE, NULL);
}

int cache_find(struct cache_request *request)
{
    static const char *const kinds[] = {[SYMD_FILE_EXECUTABLE] = "executable",
                                        [SYMD_FILE_DEBUGINFO] = "debuginfo",
                                        [SYMD_FILE_KALLSYMS] = "kallsyms",
                                        "index"};
    if (request->argument_count == 0 || request->argument_count > 2)
        return console_usage_error("cache",
                                   "'cache find' takes one entry, and perhaps a kind of file");
    const char *wanted = request->argument_count == 2 ? request->arguments[1] : NULL;
    size_t kind = 0;
    while (wanted && strcmp(kinds[kind], wanted) != 0)
        if (++kind == COUNT_OF(kinds))
            return console_usage_error(
                "cache", "'%s' is not debuginfo, executable, kallsyms or index", wanted);
    struct build_id id = build_id_to_find(request->store, request->arguments[0]);
    if (!id.size)
        return EXIT_BAD_INPUT;

    struct symd_symbolizer *symbolizer = request->search.symbolizer;
    struct symd_error error;
    AUTO_FREE char *path = NULL;
    if (!wanted)
        path = find_any(symbolizer, build_id_format(&id).hex, &error);
    else if (kind <= SYMD_FILE_KALLSYMS)
        path = symd_cache_find(symbolizer, build_id_format(&id).hex, (enum symd_file_kind)kind,
                               &error);
    else
        path = find_index(request->store, &id, &error);
    if (!path) {
        console_message("%s", error.message);
        return EXIT_BAD_INPUT;
    }
    console_print(path);
    return console_print("\n");
}
