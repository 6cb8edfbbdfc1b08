/*
 * Getting a module ready for a batch on another thread, while its owner has other work. Compressed
 * DWARF is inflated. An index is tested, and the names at the addresses are spelled.
 */
#ifndef SYMD_CORE_REHEARSAL_H
#define SYMD_CORE_REHEARSAL_H

#include "symd/base/assistant.h"
#include "symd/base/vector.h"

#include <stdatomic.h>
#include <symd/symd.h>

typedef VECTOR(uint64_t) rehearsed_inputs;

/* A zeroed one is idle. It must stay where it is. */
struct rehearsal {
    struct assistant assistant;
    atomic_bool is_cut_short; /* the owner may set it */
    struct symd_module *module;
    struct symd_lookup_options options;
    rehearsed_inputs inputs;
};

bool is_worth_rehearsing(const struct symd_module *module, size_t count);

/* Waits for the one before, and takes over the inputs. */
void rehearsal_start(struct rehearsal *rehearsal, struct symd_module *module,
                     struct symd_lookup_options options, rehearsed_inputs inputs);

/* Call it before the module is closed. */
void rehearsal_end(struct rehearsal *rehearsal);

#endif
