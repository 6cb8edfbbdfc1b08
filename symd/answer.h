/* One address's result: from its raw chain to frames with readable names. */
#ifndef SYMD_ANSWER_H
#define SYMD_ANSWER_H

#include "symd/module.h"
#include "symd/results.h"

/* What all the addresses of a batch have in common. */
struct question {
    struct symd_module *module;
    struct symd_lookup_options options;
    enum name_style style; /* unless the options ask for raw names */
    struct source source;
};

/* False if out of memory. */
bool answer_address(const struct question *question, struct index_memo *memo, uint64_t address,
                    struct workspace *workspace, struct stored_result *stored);

#endif
