/*
 * Names and lines for generated code, from the jitdump of its process.
 *
 * If the recording has the dump's clock, its reader maps each load at its time, into an image of
 * the dump's own. Otherwise an address is named only if all the code that it held had one name.
 */
#ifndef SYMD_RESOLVE_JITDUMP_PROVIDER_H
#define SYMD_RESOLVE_JITDUMP_PROVIDER_H

#include "symd/resolve/jitdump.h"
#include "symd/resolve/resolver.h"

struct known_dump {
    struct jitdump dump;
    char *name;     /* without its folder */
    char *source;   /* the path that it was found at; NULL if it is among the inputs */
    uint32_t named; /* its place among the named inputs, or NO_ID */
    uint32_t pack;  /* whose recordings alone it serves, or 0 */
};

/* A process that has a dump. */
struct dump_claim {
    uint32_t recording;
    int32_t pid;
    uint32_t path;  /* string: where the process wrote it; 0 if the recording does not say */
    uint64_t inode; /* 0 if unknown */
    uint64_t time;  /* when the process announced it; 0 if before the recording */
    bool has_monotonic_clock; /* the recording does */

    uint32_t dump;              /* NO_ID if none was found */
    uint32_t image;             /* that its loads were mapped into; NO_ID if they were not */
    struct space *without_gaps; /* what its reader need not search again */
    bool has_reused_addresses;
};

/* The provider's state, which owns the dumps. Set the first member, and zero the rest. */
struct jitdumps {
    struct resolver *resolver;
    VECTOR(struct known_dump) dumps;
    VECTOR(struct dump_claim) claims;
};

/* Takes over `contents`. `named` and `pack` are as in a known_dump. False if out of memory. */
bool jitdumps_add(struct jitdumps *jitdumps, const char *name, struct text *contents,
                  uint32_t named, uint32_t pack);

/*
 * Seeks the dump for a claim, of which the first six members are set. Returns its place in
 * `claims`; or NO_ID if it has no path, and no dump among the inputs has its pid.
 */
uint32_t jitdumps_claim(struct jitdumps *jitdumps, struct dump_claim claim);

/* Whether a file is named as runtimes name their dumps. */
bool is_jitdump_name(const char *path);

extern const struct provider_calls jitdump_provider_calls;

#endif
