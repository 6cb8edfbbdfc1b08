/* How the commands that store builds show their work. */
#ifndef CLI_ADDITIONS_H
#define CLI_ADDITIONS_H

#include <symd/cache.h>

/* A line on stdout for each build, and failures and progress on stderr. */
struct symd_cache_add_options additions_on_console(void);

#endif
