/* Naming the kernel's addresses, from a vmlinux, a kernel module or a copy of kallsyms. */
#ifndef PERF_KERNEL_H
#define PERF_KERNEL_H

#include "symd/perf/target.h"

/* The kallsyms that was last asked for, which a kernel's modules share. Zeroed, it has none. */
struct kallsyms {
    struct symbol_list list;
    const struct image *kernel;
    uint64_t slide; /* from a recorded address to the list's */
    enum cause cause;
    bool may_be_stale; /* it is a stored copy of the running kernel's */
};

/* Starts to read the kallsyms that a kernel with this build-id, or none, is likely to need. */
void expect_kernel(struct session *session, const struct build_id *id);

/* Whether the target was recorded under the kernel that runs now, or the user says so. */
bool is_running_kernel(struct target *target, struct kallsyms *kallsyms);

void resolve_kernel(struct target *target, struct kallsyms *kallsyms);
void resolve_kernel_module(struct target *target, struct kallsyms *kallsyms);

#endif
