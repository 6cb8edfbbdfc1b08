#include "cache/store.h"

#include "cache/homes.h"
#include "symd/base/file.h"

#include <inttypes.h>
#include <stdio.h>

bool store_init(struct store *store, const char *directory)
{
    if (!directory || !*directory)
        directory = environment_value("SYMD_CACHE");
    if (!directory)
        return user_cache_folder("symd", &store->directory);
    store->directory = strdup(directory);
    return store->directory != NULL;
}

void store_free(struct store *store)
{
    free(store->directory);
    store->directory = NULL;
}

const char *store_kind_name(enum store_kind kind)
{
    static const char *const names[STORE_KIND_COUNT] = {
        [STORE_EXECUTABLE] = "executable",
        [STORE_DEBUGINFO] = "debuginfo",
        [STORE_INDEX] = "index",
        [STORE_PACKAGE] = "dwp",
        [STORE_SUPPLEMENT] = "dwz",
        [STORE_KALLSYMS] = "kallsyms",
        [STORE_NAME] = "name",
        [STORE_SOURCES] = "sources",
        [STORE_LABELS] = "labels",
        [STORE_PUBLISHED] = "published",
        [STORE_PINNED] = "pinned",
        [STORE_AUTOMATIC] = "automatic",
    };
    return names[kind];
}

enum store_kind store_kind_named(const char *name)
{
    enum store_kind kind = 0;
    while (kind < STORE_KIND_COUNT && strcmp(name, store_kind_name(kind)) != 0)
        kind++;
    return kind;
}

bool store_is_split_name(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return digits == 2 * sizeof(uint64_t) && strcmp(name + digits, ".dwo") == 0;
}

struct store_name store_split_name(uint64_t unit_id)
{
    struct store_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".dwo", unit_id);
    return name;
}

char *store_file_path(const struct store *store, const struct build_id *id, const char *name)
{
    if (!store->directory || !id->size)
        return NULL;
    return string_format("%s/%s/%s", store->directory, build_id_format(id).hex, name);
}

char *store_path(const struct store *store, const struct build_id *id, enum store_kind kind)
{
    return store_file_path(store, id, store_kind_name(kind));
}
