/*
 * From a core file to the stack of each of its threads, with names. A crash owns its members, and
 * borrows the file's bytes and what its options point to. It must stay where it is.
 */
#ifndef SYMD_SESSION_CRASH_H
#define SYMD_SESSION_CRASH_H

#include "symd/resolve/unwinder.h"
#include "symd/session/crash_provider.h"

enum {
    CRASH_MOST_FRAMES = 1 << 22 /* of all threads together */
};

struct crash_options {
    struct resolver_options resolver;
    struct builds *builds;
    int64_t written; /* when the core was, in nanoseconds since 1970 */
};

struct crash_frame {
    uint64_t address;
    uint32_t location; /* in the profile */
};

enum stack_ending {
    ENDING_WHOLE,
    ENDING_TOO_DEEP,
    ENDING_NO_MEMORY, /* the core lacks the rest of the stack */
    ENDING_NO_CODE,   /* the last address is in no module */
    ENDING_NO_FILE,   /* the last frame's module was not found, or only its debug file */
    ENDING_NO_RULE,   /* its unwind tables lead nowhere */
};

struct crash_stack {
    int32_t tid;
    size_t first_frame; /* innermost first; there is at least one */
    size_t frame_count;
    enum stack_ending ending;
};

struct crash {
    struct core_file core;
    struct mapped_code_list code;
    struct profile profile;
    struct resolver resolver;
    struct crash_provider provider;
    struct space *space;
    VECTOR(struct crash_frame) frames;
    VECTOR(struct crash_stack) stacks; /* in the order of the core's threads */
};

/* Zero it first, and free it whatever the outcome. */
bool crash_read(struct crash *crash, const char *name, struct bytes bytes,
                const struct crash_options *options, struct symd_error *error);
void crash_free(struct crash *crash);

/* Where a frame lies, or NULL if in no module. */
const struct mapped_code *crash_code_of(const struct crash *crash, const struct crash_frame *frame);

#endif
