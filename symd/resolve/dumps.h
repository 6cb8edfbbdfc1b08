/*
 * The samples of a recording with stack dumps (`--call-graph dwarf`). Unwinding takes the right
 * files, which are known only when every input has been read, so the samples wait until then.
 */
#ifndef RESOLVE_DUMPS_H
#define RESOLVE_DUMPS_H

#include "symd/resolve/backlog.h"
#include "symd/resolve/unwinder.h"

enum {
    DUMP_FINGERPRINT_SIZE = 128 /* enough of a stack to notice that its file was overwritten */
};

/* Set the first member, and zero the rest. */
struct dumps {
    uint32_t recording;
    struct backlog backlog;
    uint64_t count;
    bool has_file;
    int file;
};

typedef VECTOR(struct dumps) dumps_list;

/* A thread's state when it was last in user space. It borrows its bytes. */
struct stack_dump {
    const struct architecture *architecture; /* NULL if we cannot unwind its machine's stacks */
    struct registers registers;
    struct space *space;
    struct bytes stack; /* from the stack pointer up; its fingerprint will do, if it is in a file */
    uint32_t size;      /* of all of it */
    uint32_t room;      /* the size that was asked for, or 0 if that is unknown */
    uint64_t position;  /* in the recording's file, or 0 */
};

/* Dumps with a position will be read from this file again, which is quicker than keeping them. */
void dumps_leave_in_file(struct dumps *dumps, int descriptor, uint64_t size);

/*
 * The unwound frames replace the sample's stack, or follow it if that is the kernel's. `dump` is
 * NULL for a sample that has all its frames already.
 */
void dumps_add(struct dumps *dumps, struct pending_sample sample, bool is_in_kernel,
               const struct stack_dump *dump);

/* Unwinds and counts every sample, and warns if many stacks are cut short. */
bool dumps_unwind(struct dumps *dumps, struct resolver *resolver, struct symd_error *error);
void dumps_free(struct dumps *dumps);

#endif
