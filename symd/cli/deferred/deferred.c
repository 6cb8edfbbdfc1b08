#include "symd/cli/deferred/deferred.h"

#include "symd/base/library.h"
#include "symd/cli/common/console.h"

#include <errno.h>

static const struct {
    const char *file;
    const char *package;
} libraries[LIB_COUNT] = {
    [LIB_DEFLATE] = {"libdeflate.so.0", "libdeflate0"},
    [LIB_LZMA] = {"liblzma.so.5", "liblzma5"},
    [LIB_ZSTD] = {"libzstd.so.1", "libzstd1"},
    [LIB_DW] = {"libdw.so.1", "libdw1"},
};

void *deferred_find(enum deferred_library library, const char *name)
{
    int callers_errno = errno;
    void *function = NULL;
    struct symd_error error;
    if (!library_load(libraries[library].file, libraries[library].package,
                      (const char *[]){name, NULL}, &function, &error))
        console_abandon(error.message);
    errno = callers_errno;
    return function;
}

void deferred_load_all(void)
{
    for (enum deferred_library library = 0; library < LIB_COUNT; library++)
        deferred_find(library, NULL);
}
