/* symd_cache_complete_build_id(): listing the folders in which the search would look by name. */
#include "cache/homes.h"
#include "symd/core/symbolizer.h"

#include <dirent.h>
#include <symd/cache.h>

enum {
    SHORTEST_PREFIX = 4
};

/* Each name in the folder, up to any dot, is what follows `lead` in a build-id. */
static void scan(struct completion *completion, const char *folder, const char *lead)
{
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return;
    const char *rest = completion->prefix + strlen(lead);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strncasecmp(entry->d_name, rest, strlen(rest)) != 0)
            continue;
        AUTO_FREE char *hex =
            string_format("%s%.*s", lead, (int)strcspn(entry->d_name, "."), entry->d_name);
        struct build_id id = build_id_parse(hex ? hex : "");
        completion_offer(completion, &id);
    }
    closedir(listing);
}

/* ROOT/FOLDER/.build-id/ab/cdef... */
static void scan_tree(struct completion *completion, const char *root, const char *folder)
{
    const char lead[] = {(char)(completion->prefix[0] | 0x20), (char)(completion->prefix[1] | 0x20),
                         '\0'};
    AUTO_FREE char *path = root ? string_format("%s%s/.build-id/%s", root, folder, lead) : NULL;
    scan(completion, path, lead);
}

char *symd_cache_complete_build_id(struct symd_symbolizer *symbolizer, const char *prefix,
                                   struct symd_error *error)
{
    if (strlen(prefix) < SHORTEST_PREFIX || prefix[strspn(prefix, "0123456789abcdefABCDEF")]) {
        error_set(error, SYMD_ERROR_ARGUMENT, "'%s' is not four or more hexadecimal digits",
                  prefix);
        return NULL;
    }
    struct completion completion = {.prefix = prefix};
    AUTO_FREE char *perf = perf_cache_folder();
    AUTO_FREE char *debuginfod = debuginfod_cache_folder();
    if (!listing_complete(&symbolizer->stored_ids, symbolizer->store.directory, &completion) ||
        !listing_complete(&symbolizer->debuginfod_ids, debuginfod, &completion)) {
        (void)fail_memory(error);
        return NULL;
    }
    scan_tree(&completion, perf, "");
    scan_tree(&completion, "", "/usr/lib/debug");
    scan_tree(&completion, symbolizer->options.sysroot, "/usr/lib/debug");
    for (const char *const *folder = symbolizer->options.debug_dirs; *folder; folder++) {
        scan(&completion, *folder, "");
        scan_tree(&completion, *folder, "");
    }
    char *id = NULL;
    if (completion.is_ambiguous)
        error_set(error, SYMD_ERROR_AMBIGUOUS, "several build-ids start with %s", prefix);
    else if (!completion.found.size)
        error_set(error, SYMD_ERROR_NOT_FOUND, "no known build-id starts with %s", prefix);
    else if (!(id = strdup(build_id_format(&completion.found).hex)))
        (void)fail_memory(error);
    return id;
}
