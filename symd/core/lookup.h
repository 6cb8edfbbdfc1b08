/* symd_lookup(), for callers with much to do for each result. */
#ifndef SYMD_CORE_LOOKUP_H
#define SYMD_CORE_LOOKUP_H

#include <symd/symd.h>

struct result_taker {
    /* It may run on any thread. The result lasts for the call; its strings, as the module does. */
    void (*take)(void *context, size_t index, const struct symd_result *result);
    void *context;
    unsigned busy_threads; /* that the caller has at other work, so the lookup uses fewer */
};

/*
 * Gives the results to the taker in the order of the input. If the addresses ascend, it starts on
 * the first while other threads work out the rest; so some may have been taken before a failure.
 */
bool lookup_and_take(struct symd_module *module, const uint64_t *addresses, size_t count,
                     const struct symd_lookup_options *options, struct symd_results *results,
                     struct result_taker taker, struct symd_error *error);

/*
 * Announces many lookups. True if an index will answer them: small batches are then as quick as one
 * large one, and their results stay in the processor's cache.
 */
bool lookup_expect(struct symd_module *module, size_t count);

#endif
