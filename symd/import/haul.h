/*
 * The files for the cache among one input that somebody else unpacks. They are held back until the
 * input has ended and its checksums are known, and then stored together.
 */
#ifndef SYMD_IMPORT_HAUL_H
#define SYMD_IMPORT_HAUL_H

#include "symd/import/source.h"
#include "symd/import/unstored.h"

/* It must stay where it is. */
struct haul {
    struct import import;
    struct input input;
    struct import_file file;
    struct reading reading;
};

/*
 * What the cache cannot take goes to `unstored`. The haul borrows that, the path, and the unpacking
 * that members come from. Of the options it heeds `added` and `progress`.
 */
void haul_begin(struct haul *haul, struct symd_symbolizer *symbolizer, const char *path,
                uint64_t size, const struct symd_cache_add_options *options,
                const struct unpacking *unpacking, struct unstored_files *unstored);

/*
 * Stores what was found. `failure` is why reading ended early, or NULL. Returns false with the
 * first failure; `unstored` may have grown all the same.
 */
bool haul_store(struct haul *haul, struct symd_error *failure, struct symd_error *error);
void haul_free(struct haul *haul);

#endif
