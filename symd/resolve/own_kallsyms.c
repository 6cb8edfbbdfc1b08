#include "symd/resolve/own_kallsyms.h"

#include "cache/workspace.h"
#include "symd/base/file.h"
#include "symd/resolve/sorted_lines.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "running-kernel"
#define VERSION "1"

/* NULL if boots cannot be told apart, or there is no cache: reading a profile does not make one. */
static char *path_of_copy(const struct store *store)
{
    char boot[37] = "";
    AUTO_CLOSE int descriptor = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool is_known = descriptor >= 0 && file_read_some(descriptor, boot, sizeof boot - 1) > 0;
    return is_known && store->directory && access(store->directory, F_OK) == 0
               ? string_format("%s/" FOLDER "/" VERSION "-%s", store->directory, boot)
               : NULL;
}

char *own_kallsyms_path(const struct store *store)
{
    AUTO_FREE char *copy = path_of_copy(store);
    return strdup(copy && access(copy, R_OK) == 0 ? copy : OWN_KALLSYMS);
}

static struct bytes whole_lines(struct bytes text)
{
    const uint8_t *last = text.size ? memrchr(text.data, '\n', text.size) : NULL;
    return (struct bytes){text.data, last ? (size_t)(last + 1 - text.data) : 0};
}

/* Addresses are for this user alone. */
static bool write_draft(const char *draft, struct bytes lines)
{
    AUTO_CLOSE int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return descriptor >= 0 && file_write_all(descriptor, lines.data, lines.size);
}

/* It need not be durable, since a crash means another boot. */
static void replace_copy(const struct store *store, const char *draft, const char *copy)
{
    AUTO_FREE char *folder = string_format("%s/" FOLDER, store->directory);
    if (!folder)
        return;
    remove_tree(folder);
    mkdir(folder, 0777);
    rename(draft, copy);
}

static void keep_copy(const struct store *store, const char *copy, struct bytes lines)
{
    bool are_hidden = !sorted_lines_at(lines, UINT64_MAX, &(uint64_t){0}).size;
    CLEANUP(workspace_close) struct workspace workspace = {0};
    if (are_hidden || access(copy, R_OK) == 0 || !workspace_open(&workspace, store, NULL))
        return;
    AUTO_FREE char *draft = workspace_new_path(&workspace);
    if (draft && write_draft(draft, lines))
        replace_copy(store, draft, copy);
}

static bool load_original(struct symbol_list *list, const struct store *store,
                          struct symd_error *error)
{
    const size_t room = 16 << 20; /* it has no size, and growing touches twice the memory */
    if (!symbol_text_reserve(&list->text, room, OWN_KALLSYMS, error) ||
        !symbol_text_load(&list->text, OWN_KALLSYMS, error))
        return false;
    /* Modules come last, and each of their lines has a tab. */
    const uint8_t *start = (const uint8_t *)list->text.data;
    const uint8_t *tab = memchr(start, '\t', list->text.length);
    list->sorted =
        whole_lines((struct bytes){start, tab ? (size_t)(tab - start) : list->text.length});
    AUTO_FREE char *copy = path_of_copy(store);
    if (copy)
        keep_copy(store, copy, list->sorted);
    return true;
}

/* Few of its pages will be read. */
static bool map_copy(struct symbol_list *list, const char *path, struct symd_error *error)
{
    if (!file_map(path, &list->mapping, error))
        return false;
    list->sorted = whole_lines(list->mapping);
    return true;
}

static bool is_copy(const char *path, const struct store *store)
{
    AUTO_FREE char *copy = strstr(path, "/" FOLDER "/") ? path_of_copy(store) : NULL;
    return copy && strcmp(path, copy) == 0;
}

bool kallsyms_read(struct symbol_list *list, const char *path, const struct store *store,
                   struct symd_error *error)
{
    bool is_loaded = strcmp(path, OWN_KALLSYMS) == 0 ? load_original(list, store, error)
                     : is_copy(path, store)          ? map_copy(list, path, error)
                                                     : symbol_text_load(&list->text, path, error);
    return is_loaded && (symbol_list_parse_kallsyms(list) || fail_memory(error));
}
