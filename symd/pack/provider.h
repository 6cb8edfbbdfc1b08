/* Naming and unwinding the images of a packed recording as the pack's maker did. */
#ifndef SYMD_PACK_PROVIDER_H
#define SYMD_PACK_PROVIDER_H

#include "symd/pack/reader.h"
#include "symd/resolve/resolver.h"

/* The provider's state, which owns the packs. A recording's `pack` counts them from 1. */
typedef VECTOR(struct pack *) pack_list;

extern const struct provider_calls pack_provider_calls;

/* The warning that the maker got for an image, "" for none, or NULL if no pack has the image. */
const char *pack_warning_of(const pack_list *packs, struct resolver *resolver,
                            const struct image *image);

#endif
