/* Names for generated code, from the perf-PID.map that its runtime wrote. */
#ifndef RESOLVE_MAP_PROVIDER_H
#define RESOLVE_MAP_PROVIDER_H

#include "symd/resolve/resolver.h"

/* A map among the inputs. */
struct given_map {
    char *name;
    struct text contents;
};

/* The provider's state, which owns the maps. A zeroed one has none. */
typedef VECTOR(struct given_map) given_maps;

extern const struct provider_calls map_provider_calls;

#endif
