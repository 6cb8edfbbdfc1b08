#include "symd/resolve/read_ahead.h"

#include "symd/base/parallel.h"

static void *read_list(void *context)
{
    struct read_ahead *ahead = context;
    struct symd_error error;
    ahead->is_whole = symbol_text_load(&ahead->list.text, ahead->path, &error) &&
                      symbol_list_parse_kallsyms(&ahead->list);
    return NULL;
}

static void forget_path(struct read_ahead *ahead)
{
    free(ahead->path);
    ahead->path = NULL;
}

void read_ahead_start(struct read_ahead *ahead, const char *path)
{
    if (ahead->path)
        return;
    ahead->path = strdup(path);
    if (ahead->path && !parallel_start_thread(&ahead->thread, read_list, ahead))
        forget_path(ahead);
}

bool read_ahead_take(struct read_ahead *ahead, const char *path, struct symbol_list *list)
{
    if (!ahead->path || strcmp(ahead->path, path) != 0)
        return false;
    pthread_join(ahead->thread, NULL);
    forget_path(ahead);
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
