#include "symd/locate/fetch.h"

#include "cache/homes.h"
#include "symd/base/library.h"
#include "symd/locate/keep.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#define FUNCTIONS(X)             \
    X(debuginfod_begin)          \
    X(debuginfod_end)            \
    X(debuginfod_find_debuginfo) \
    X(debuginfod_find_executable)

/* A command gives up on a server that is down, while a service tries it again now and then. */
enum {
    SECONDS_BETWEEN_ATTEMPTS = 300
};

static void give_up(struct search *search, const char *cause)
{
    bool is_first = atomic_exchange(&search->fetch_failed_at, time(NULL)) == 0;
    search_notify(search, is_first ? SYMD_NOTICE_WARNING : SYMD_NOTICE_SEARCH,
                  "going on without downloads: %s", cause);
}

/* The path in libdebuginfod's own cache, to be freed; or NULL. */
static char *download(struct search *search, const struct build_id *id, enum store_kind kind)
{
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    struct {
        FUNCTIONS(LIBRARY_FIELD)
    } call;
    struct symd_error error;
    if (!library_load(LIBRARY_DEBUGINFOD, names, &call, &error)) {
        give_up(search, error.message);
        return NULL;
    }
    char *path = NULL;
    int result = -ENOMEM;
    debuginfod_client *client = call.debuginfod_begin();
    if (client) {
        result = (kind == STORE_EXECUTABLE
                      ? call.debuginfod_find_executable
                      : call.debuginfod_find_debuginfo)(client, id->bytes, id->size, &path);
        call.debuginfod_end(client);
    }
    if (result >= 0) {
        close(result);
        return path;
    }
    if (result == -ENOENT) {
        search_notify(search, SYMD_NOTICE_SEARCH, "no server has the %s of %s",
                      store_kind_name(kind), build_id_format(id).hex);
    } else if (result == -EFBIG) {
        search_notify(search, SYMD_NOTICE_WARNING, "the %s of %s is over DEBUGINFOD_MAXSIZE",
                      store_kind_name(kind), build_id_format(id).hex);
    } else {
        /* The addresses are left out, since they may hold passwords. */
        char buffer[128];
        error_set(&error, SYMD_ERROR_IO, "%s; check the servers in DEBUGINFOD_URLS",
                  strerror_r(-result, buffer, sizeof buffer));
        give_up(search, error.message);
    }
    return NULL;
}

static void keep_download(const struct search *search, enum store_kind kind,
                          const struct elf_file *file, const char *name)
{
    CLEANUP(workspace_close) struct workspace workspace = {0};
    struct symd_error error;
    if (!workspace_open(&workspace, search->store, &error) ||
        !keep_single_file(&workspace, kind, file, name, &error))
        search_notify(search, SYMD_NOTICE_WARNING, "a download is used but not kept: %s",
                      error.message);
}

struct elf_file *fetch_file(struct search *search, const struct build_id *id, enum store_kind kind,
                            const char *name)
{
    if (!search->options->fetch || !id->size ||
        time(NULL) - atomic_load(&search->fetch_failed_at) < SECONDS_BETWEEN_ATTEMPTS)
        return NULL;
    if (!environment_value(DEBUGINFOD_URLS_ENV_VAR)) {
        give_up(search, "DEBUGINFOD_URLS names no server");
        return NULL;
    }
    search_notify(search, SYMD_NOTICE_SEARCH, "asking the servers for the %s of %s",
                  store_kind_name(kind), build_id_format(id).hex);
    AUTO_FREE char *path = download(search, id, kind);
    if (!path)
        return NULL;
    struct elf_file *file = elf_file_open(path, NULL);
    if (file && build_id_equal(&file->build_id, id)) {
        keep_download(search, kind, file, name);
        return file;
    }
    search_notify(search, SYMD_NOTICE_WARNING, "a server sent %s as the %s of %s; it was discarded",
                  file ? "a file with another build-id" : "something that is not a whole ELF file",
                  store_kind_name(kind), build_id_format(id).hex);
    elf_file_close(file);
    unlink(path); /* or libdebuginfod would go on handing it out, to debuggers too */
    return NULL;
}
