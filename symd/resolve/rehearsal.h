/*
 * Getting a file ready to be asked, on another thread, while hidden callers are put back: that
 * takes one thread, and must end before names are stored. Compressed DWARF is inflated. With an
 * index the image's addresses are looked up, which leaves the index tested and their names spelled.
 */
#ifndef SYMD_RESOLVE_REHEARSAL_H
#define SYMD_RESOLVE_REHEARSAL_H

#include "symd/base/assistant.h"
#include "symd/base/vector.h"

#include <stdatomic.h>
#include <symd/symd.h>

struct image;
struct placement;
struct resolver;

/* A zeroed one is idle. It must stay where it is. */
struct rehearsal {
    struct assistant assistant;
    atomic_bool is_over;
    struct symd_module *file;
    struct symd_lookup_options options;
    VECTOR(uint64_t) addresses;
};

/* For an image whose file has just been opened. It does nothing where it would not pay. */
void rehearsal_start(struct rehearsal *rehearsal, const struct resolver *resolver,
                     const struct image *image, struct placement placement);

/* Cuts it short. Call it before that file is closed. */
void rehearsal_end(struct rehearsal *rehearsal);

#endif
