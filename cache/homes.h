/* Where the environment says that caches are: ours, and other tools', which we only read. */
#ifndef CACHE_HOMES_H
#define CACHE_HOMES_H

#include <stdbool.h>

/* NULL if the variable is unset or empty. */
const char *environment_value(const char *name);

/* NAME in $XDG_CACHE_HOME or ~/.cache, to be freed; NULL without a home. False if out of memory. */
bool user_cache_folder(const char *name, char **folder);

/* These return a path to be freed, or NULL. */
char *perf_cache_folder(void);
char *debuginfod_cache_folder(void);

#endif
