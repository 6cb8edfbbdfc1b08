/*
 * Results from an index, for a group of addresses in any order. The index numbers its routines, so
 * what is shown for each is worked out once, and found again through a plain array.
 */
#ifndef SYMD_CORE_INDEXED_ANSWERS_H
#define SYMD_CORE_INDEXED_ANSWERS_H

#include "symd/core/answer.h"

/* Makes that array for the question, once the index is asked enough to repay it. */
void expect_indexed_answers(struct question *question, size_t count);

/* For up to CHAINS_AT_ONCE inputs. False if out of memory. */
bool answer_from_index(const struct question *question, const uint64_t *inputs, size_t count,
                       struct worker_memory *memory, struct stored_result *stored);

#endif
