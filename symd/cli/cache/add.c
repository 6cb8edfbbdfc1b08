/* symd cache add */
#include "symd/cli/cache/subcommands.h"
#include "symd/cli/common/additions.h"
#include "symd/cli/common/console.h"

int cache_add(struct cache_request *request)
{
    if (request->argument_count == 0)
        return console_usage_error("cache", "name a file, a folder or an archive to add");
    struct symd_cache_add_options options = additions_on_console();
    options.max_unpacked = request->max_unpacked;
    bool ok = symd_cache_add(request->search.symbolizer, (const char *const *)request->arguments,
                             request->argument_count, &options, NULL);
    console_end_progress();
    return ok && !request->search.met_damage ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
