/*
 * A jitdump: the log in which a runtime notes each piece of code that it generates, with its time,
 * name and source lines. The pieces are laid end to end in one image, so that two which had the
 * same address at different times have different offsets.
 *
 * It owns its contents, and everything else points into those. A zeroed dump is empty.
 */
#ifndef SYMD_RESOLVE_JITDUMP_H
#define SYMD_RESOLVE_JITDUMP_H

#include "symd/base/cursor.h"
#include "symd/base/text.h"
#include "symd/base/vector.h"

struct jit_function {
    uint64_t offset; /* in the image */
    uint64_t size;
    uint64_t address; /* where it was first loaded, which its lines count from */
    const char *name;
    struct cursor lines;
};

/* From this time on, a function lay at this address. */
struct jit_load {
    uint64_t time;
    uint64_t address;
    uint32_t function;
};

struct jitdump {
    struct text contents;
    int32_t pid;                           /* as the process saw it */
    bool has_own_clock;                    /* the processor's, and not CLOCK_MONOTONIC */
    uint64_t line_bias;                    /* what the runtime added to the address of each line */
    VECTOR(struct jit_function) functions; /* by offset */
    VECTOR(struct jit_load) loads;         /* by time */
};

bool starts_like_jitdump(struct bytes start);

/*
 * Reads `contents` as far as they are whole, in place of what it read before, and blanks the
 * machine code in them. False if out of memory.
 */
bool jitdump_parse(struct jitdump *dump);

/* The function at an offset of the image, or NULL. */
const struct jit_function *jitdump_function_at(const struct jitdump *dump, uint64_t offset);

struct jit_line {
    const char *file; /* NULL if unknown */
    uint32_t line;
};

struct jit_line jitdump_line(const struct jitdump *dump, const struct jit_function *function,
                             uint64_t distance);

void jitdump_free(struct jitdump *dump);

#endif
