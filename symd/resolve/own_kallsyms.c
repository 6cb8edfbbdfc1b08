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

/* Modules come last, and each of their lines has a tab. */
static size_t size_of_own_part(const struct text *text)
{
    const char *tab = memchr(text->data, '\t', text->length);
    const char *last = memrchr(text->data, '\n', tab ? (size_t)(tab - text->data) : text->length);
    return last ? (size_t)(last + 1 - text->data) : 0;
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

bool kallsyms_read(struct symbol_list *list, const char *path, const struct store *store,
                   struct symd_error *error)
{
    const size_t room_for_own = 16 << 20; /* it has no size, and growing touches twice the memory */
    bool is_own = strcmp(path, OWN_KALLSYMS) == 0;
    if ((is_own && !symbol_text_reserve(&list->text, room_for_own, path, error)) ||
        !symbol_text_load(&list->text, path, error))
        return false;
    AUTO_FREE char *copy = path_of_copy(store);
    if (is_own || (copy && strcmp(path, copy) == 0))
        list->sorted_size = size_of_own_part(&list->text);
    if (is_own && copy)
        keep_copy(store, copy, symbol_list_sorted_lines(list));
    return symbol_list_parse_kallsyms(list) || fail_memory(error);
}
