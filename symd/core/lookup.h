/* symd_lookup(), for callers with much to do for each result. */
#ifndef SYMD_CORE_LOOKUP_H
#define SYMD_CORE_LOOKUP_H

#include "symd/core/answer.h"

struct result_taker {
    /* It may run on any thread. The result lasts for the call; its strings, as the module does. */
    void (*take)(void *context, size_t index, const struct symd_result *result);
    void *context;
    unsigned busy_threads; /* that the caller has at other work, so the lookup uses fewer */
};

/*
 * Gives the results to the taker in the order of the input. It starts on the first while other
 * threads work out the rest; so some may have been taken before a failure.
 */
bool lookup_and_take(struct symd_module *module, const uint64_t *addresses, size_t count,
                     const struct symd_lookup_options *options, struct symd_results *results,
                     struct result_taker taker, struct symd_error *error);

/* A batch that is ready to be answered in parts, whose results stay in the processor's cache. */
struct lookup_plan {
    struct question question;
    const uint64_t *inputs;
    struct found_batch *found;
};

/* Does what is quicker for the whole batch. The plan borrows the addresses and `room`. */
bool lookup_plan(struct lookup_plan *plan, struct symd_module *module, const uint64_t *addresses,
                 size_t count, const struct symd_lookup_options *options, struct symd_results *room,
                 struct symd_error *error);

/* Threads may answer parts at once, each with its own results. */
bool lookup_part(const struct lookup_plan *plan, size_t first, size_t count,
                 struct symd_results *results, struct symd_error *error);

#endif
