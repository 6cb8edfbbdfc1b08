#include "symd/cli/deferred/deferred.h"

#include "symd/cli/common/console.h"

#include <errno.h>

void *deferred_find(const char *soname, const char *name)
{
    int callers_errno = errno;
    void *function = NULL;
    struct symd_error error;
    if (!library_load(soname, (const char *[]){name, NULL}, &function, &error))
        console_abandon(error.message);
    errno = callers_errno;
    return function;
}

void deferred_load_all(void)
{
    deferred_find(LIBRARY_DEFLATE, NULL);
    deferred_find(LIBRARY_LZMA, NULL);
    deferred_find(LIBRARY_ZSTD, NULL);
    deferred_find(LIBRARY_DW, NULL); /* last, or it would be blamed for one that it needs */
}
