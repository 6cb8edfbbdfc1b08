/* symd_lookup(), for callers with much to do for each result. */
#ifndef SYMD_CORE_LOOKUP_H
#define SYMD_CORE_LOOKUP_H

#include <symd/symd.h>

/* It may run on any thread. The result lasts for the call; its strings, as long as the module. */
typedef void result_taker(void *context, size_t index, const struct symd_result *result);

/*
 * Gives the results to `take` in the order of the input. If the addresses ascend, it starts on the
 * first while other threads work out the rest; so some may have been taken before a failure.
 */
bool lookup_and_take(struct symd_module *module, const uint64_t *addresses, size_t count,
                     const struct symd_lookup_options *options, struct symd_results *results,
                     result_taker *take, void *context, struct symd_error *error);

/*
 * Announces many lookups. True if an index will answer them: small batches are then as quick as one
 * large one, and their results stay in the processor's cache.
 */
bool lookup_expect(struct symd_module *module, size_t count);

#endif
