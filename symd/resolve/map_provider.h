/*
 * Names for generated code, from the perf-PID.map that its runtime wrote. In a PID namespace that
 * number is not the recorded one, so a map is also known by its addresses.
 */
#ifndef SYMD_RESOLVE_MAP_PROVIDER_H
#define SYMD_RESOLVE_MAP_PROVIDER_H

#include "symd/resolve/resolver.h"
#include "symd/resolve/symbol_list.h"

/* A map among the inputs. Its reader fills in the list's text. */
struct given_map {
    char *name;
    uint32_t named; /* its place among the named inputs, or NO_ID */
    struct symbol_list list;
};

/* The provider's state, which owns the maps. A zeroed one has none. */
typedef VECTOR(struct given_map) given_maps;

extern const struct provider_calls map_provider_calls;

#endif
