#include "symd/resolve/read_ahead.h"

static void read_list(void *context)
{
    struct read_ahead *ahead = context;
    struct symd_error error;
    ahead->is_whole = kallsyms_read(&ahead->list, ahead->path, ahead->store, &error);
    if (ahead->busy_threads)
        --*ahead->busy_threads;
}

void read_ahead_plan(struct read_ahead *ahead, const char *path, const struct store *store,
                     atomic_uint *busy_threads)
{
    if (ahead->path || !path || !(ahead->path = strdup(path)))
        return;
    ahead->store = store;
    ahead->is_started = ahead->is_whole = false;
    ahead->busy_threads = strcmp(path, OWN_KALLSYMS) == 0 ? busy_threads : NULL;
    if (ahead->busy_threads) {
        ++*busy_threads;
        read_ahead_start(ahead);
    }
}

void read_ahead_start(struct read_ahead *ahead)
{
    if (!ahead->path || ahead->is_started)
        return;
    ahead->is_started = true;
    assistant_give(&ahead->assistant, read_list, ahead);
}

bool read_ahead_take(struct read_ahead *ahead, const char *path, struct symbol_list *list)
{
    if (!ahead->path || strcmp(ahead->path, path) != 0)
        return false;
    assistant_dismiss(&ahead->assistant);
    free(ahead->path);
    ahead->path = NULL;
    if (ahead->is_whole)
        *list = ahead->list;
    else
        symbol_list_free(&ahead->list);
    ahead->list = (struct symbol_list){0};
    return ahead->is_whole;
}

void read_ahead_free(struct read_ahead *ahead)
{
    AUTO_SYMBOL_LIST struct symbol_list unwanted = {0};
    read_ahead_take(ahead, ahead->path, &unwanted);
}
