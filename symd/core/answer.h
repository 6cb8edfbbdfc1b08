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

/* All of it but the answerer. */
struct question question_new(struct symd_module *module, struct symd_lookup_options options);

/* No text if out of memory. */
static ALWAYS_INLINE struct label readable_name(const struct question *question,
                                                const char *linkage_name, const char *source_name)
{
    if (question->options.names == SYMD_NAMES_RAW)
        return label_of(linkage_name ? linkage_name : bare_name(source_name));
    if (question->options.flags & SYMD_LOOKUP_CLASSIC)
        source_name = linkage_name ? NULL : bare_name(source_name);
    return name_table_get(&question->module->names[question->style], question->style, linkage_name,
                          source_name);
}

enum {
    MEMO_ROUTINE_BITS = 9
};

/* What one thread last worked out for one question. A zeroed memo is empty. */
struct answer_memo {
    struct index_memo index;
    struct known_routine {
        struct symd_frame frame; /* its strings and their lengths */
        const char *source_name;
    } routines[1 << MEMO_ROUTINE_BITS];
};

/* False if out of memory. */
bool answer_address(const struct question *question, struct answer_memo *memo, uint64_t address,
                    struct worker_memory *memory, struct stored_result *stored);

#endif
