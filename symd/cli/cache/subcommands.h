/* The subcommands of `symd cache`, and what they share. */
#ifndef CLI_CACHE_SUBCOMMANDS_H
#define CLI_CACHE_SUBCOMMANDS_H

#include "cache/inventory.h"
#include "symd/cli/common/search_options.h"

/* The command line, parsed. Each subcommand accepts only the flags that it uses. */
struct cache_request {
    struct search_options search;
    const struct store *store;
    char **arguments;
    size_t argument_count;

    bool json;
    bool repair;
    bool all;
    uint64_t max_unpacked; /* 0: the default */
    uint64_t max_size;     /* UINT64_MAX: no limit */
    uint64_t max_age;
};

int cache_add(struct cache_request *request);
int cache_list(struct cache_request *request);
int cache_find(struct cache_request *request);
int cache_remove(struct cache_request *request);
int cache_pin(struct cache_request *request);
int cache_unpin(struct cache_request *request);
int cache_check(struct cache_request *request);
int cache_gc(struct cache_request *request);

/*
 * The entries that the arguments mean, each once, or every entry if there are no arguments. False,
 * after a message, if an argument means none; the others are still listed.
 */
bool cache_select(const struct cache_request *request, store_entries *entries);

/* None, after a message, unless `word` means exactly one build, stored or not. */
struct build_id cache_select_one(const struct store *store, const char *word);

#endif
