/* How the arguments of symd cache pick entries. */
#include "cache/notes.h"
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/console.h"
#include "symd/elf/file.h"

#include <strings.h>

enum {
    SHORTEST_PREFIX = 4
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
    MATCH_LABEL,
    MATCH_PREFIX,
    MATCH_COUNT
};

static bool has_label(const struct store *store, const struct store_entry *entry, const char *word)
{
    AUTO_TEXT struct text labels = {0};
    if (store_entry_has(entry, STORE_LABELS))
        store_read_set(store, &entry->id, STORE_LABELS, &labels);
    return set_has(&labels, word);
}

static bool matches(const struct store *store, const struct store_entry *entry, enum match match,
                    const char *word, const struct build_id *id)
{
    if (match == MATCH_BUILD_ID)
        return build_id_equal(&entry->id, id);
    if (match == MATCH_NAME)
        return *word && strcmp(entry->name, word) == 0;
    if (match == MATCH_LABEL)
        return has_label(store, entry, word);
    return strlen(word) >= SHORTEST_PREFIX &&
           strncasecmp(build_id_format(&entry->id).hex, word, strlen(word)) == 0;
}

/* Appends those of `all` that `word` means. False, after a message, if it is ambiguous. */
static bool pick(const struct store *store, const store_entries *all, const char *word,
                 store_entries *picked)
{
    struct build_id id = build_id_of(word);
    size_t before = picked->count;
    enum match match = 0;
    for (; match < MATCH_COUNT && picked->count == before; match++)
        vector_each(entry, all)
            if (matches(store, entry, match, word, &id) && !vector_push(picked, *entry))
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
        if (pick(request->store, &all, request->arguments[i], &picked) && picked.count == 0)
            console_message("'%s' is not in the cache; see 'symd cache list'",
                            request->arguments[i]);
        ok = ok && picked.count;
        vector_each(entry, &picked)
            if (!contains(entries, &entry->id) && !vector_push(entries, *entry))
                console_out_of_memory();
    }
    return ok;
}

struct build_id cache_select_one(const struct store *store, const char *word)
{
    AUTO_VECTOR store_entries all = {0};
    AUTO_VECTOR store_entries picked = {0};
    store_list(store, "", &all, NULL); /* the other places can be searched without a cache */
    if (!pick(store, &all, word, &picked))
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
