/*
 * Code that a jitdump describes. A runtime announces its dump by mapping it; from then on each load
 * in the dump becomes a mapping, when the recording reaches its time.
 */
#ifndef SYMD_FORMATS_PERF_GENERATED_H
#define SYMD_FORMATS_PERF_GENERATED_H

#include "symd/formats/perf/tasks.h"
#include "symd/resolve/jitdump_provider.h"
#include "symd/unwind/functions.h"

struct feed {
    uint32_t claim;
    size_t next; /* of the dump's loads */
};

/* Set the first four members, and zero the rest. It borrows them. */
struct generated_code {
    struct jitdumps *jitdumps;
    struct tasks *tasks;
    const struct header *header;
    bool is_streamed; /* so its processes may still be writing their dumps */

    VECTOR(struct feed) feeds;
    struct id_map claims_by_pid;
    uint64_t due; /* no load is waiting before this time */
};

/*
 * A process has mapped its dump; or, if `path` is NULL, memory for code, and a dump among the
 * inputs may be its own.
 */
void generated_code_announce(struct generated_code *code, int32_t pid, const char *path,
                             uint64_t inode, uint64_t time);

/* Call it before applying any record whose time has reached `due`. */
void generated_code_load(struct generated_code *code, uint64_t time);

/*
 * A runtime changes the protection of its memory again and again, and each time the kernel reports
 * it as newly mapped. This lists the parts of such a range that hold no load.
 */
void generated_code_list_gaps(struct generated_code *code, int32_t pid, const struct space *space,
                              struct address_range range, range_list *gaps);

void generated_code_free(struct generated_code *code);

#endif
