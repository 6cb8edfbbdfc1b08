#include "cache/homes.h"

#include "symd/base/file.h"

#include <unistd.h>

const char *environment_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool user_cache_folder(const char *name, char **folder)
{
    const char *caches = environment_value("XDG_CACHE_HOME");
    const char *home = environment_value("HOME");
    *folder = NULL;
    if (caches && *caches == '/') /* the XDG specification has relative paths ignored */
        *folder = string_format("%s/%s", caches, name);
    else if (home)
        *folder = string_format("%s/.cache/%s", home, name);
    else
        return true;
    return *folder != NULL;
}

static char *in_home(const char *name)
{
    const char *home = environment_value("HOME");
    return home ? string_format("%s/%s", home, name) : NULL;
}

char *perf_cache_folder(void)
{
    const char *chosen = environment_value("PERF_BUILDID_DIR");
    return chosen ? strdup(chosen) : in_home(".debug");
}

char *debuginfod_cache_folder(void)
{
    const char *chosen = environment_value("DEBUGINFOD_CACHE_PATH");
    if (chosen)
        return strdup(chosen);
    char *folder = in_home(".debuginfod_client_cache");
    if (folder && access(folder, F_OK) == 0)
        return folder;
    free(folder);
    user_cache_folder("debuginfod_client", &folder);
    return folder;
}
