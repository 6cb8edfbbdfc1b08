/* One address's result: from its raw chain to frames with readable names. */
#ifndef CORE_ANSWER_H
#define CORE_ANSWER_H

#include "symd/core/module.h"
#include "symd/core/results.h"

/* What all the addresses of a batch have in common. */
struct question {
    struct symd_module *module;
    struct symd_lookup_options options;
    enum name_style style; /* unless the options ask for raw names */
    struct answerer answerer;
};

/* False if out of memory. */
bool answer_address(const struct question *question, struct index_memo *memo, uint64_t address,
                    struct worker_memory *memory, struct stored_result *stored);

#endif
