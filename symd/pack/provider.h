/* Naming and unwinding the images of a packed recording as the pack's maker did. */
#ifndef SYMD_PACK_PROVIDER_H
#define SYMD_PACK_PROVIDER_H

#include "symd/pack/reader.h"
#include "symd/resolve/jitdump_provider.h"

/* The provider's state, which owns the packs. A recording's `pack` counts them from 1. */
typedef VECTOR(struct pack *) pack_list;

extern const struct provider_calls pack_provider_calls;

/* The warning that the maker got for an image, "" for none, or NULL if no pack has the image. */
const char *pack_warning_of(const pack_list *packs, struct resolver *resolver,
                            const struct image *image);

/* Before its recordings are read. `number` counts packs from 1. False if out of memory. */
bool pack_offer_jitdumps(const struct pack *pack, uint32_t number, struct jitdumps *jitdumps);

#endif
