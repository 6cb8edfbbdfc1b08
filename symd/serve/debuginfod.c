#include "symd/serve/debuginfod.h"

#include "symd/base/file.h"

#include <stdio.h>
#include <symd/cache.h>

#define SECTION_ROUTE "/section/"

/* A `size` left as it is means the whole file. */
static char *find(struct symd_symbolizer *symbolizer, const char *id, const char *what,
                  struct download *download, struct symd_error *error)
{
    if (strcmp(what, "/executable") == 0)
        return symd_cache_find(symbolizer, id, SYMD_FILE_EXECUTABLE, error);
    if (strcmp(what, "/debuginfo") == 0)
        return symd_cache_find(symbolizer, id, SYMD_FILE_DEBUGINFO, error);
    if (starts_with(what, SECTION_ROUTE))
        return symd_cache_find_section(symbolizer, id, what + strlen(SECTION_ROUTE),
                                       &download->offset, &download->size, error);
    error_set(error, SYMD_ERROR_NOT_FOUND,
              "a build has /executable, /debuginfo and /section/NAME; sources are not served");
    return NULL;
}

bool debuginfod_open(struct service *service, const char *route, struct download *download,
                     struct symd_error *error)
{
    service_count(service, COUNT_REQUESTS, 1);
    *download = (struct download){.size = UINT64_MAX};
    AUTO_FREE char *id = string_format("%.*s", (int)strcspn(route, "/"), route);
    if (!id)
        return fail_memory(error);
    AUTO_FREE char *path =
        find(service->modules.symbolizer, id, route + strlen(id), download, error);
    if (!path || (download->descriptor = file_open_regular(path, error)) < 0)
        return false;
    if (download->size == UINT64_MAX)
        download->size = file_stamp_of_descriptor(download->descriptor).size;
    snprintf(download->name, sizeof download->name, "%s", path_base_name(path));
    for (char *at = download->name; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    service_count(service, COUNT_DOWNLOADS, 1);
    return true;
}
