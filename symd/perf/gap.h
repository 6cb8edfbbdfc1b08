/* Why some of a module's frames have no names, and what the user can do about it. */
#ifndef PERF_GAP_H
#define PERF_GAP_H

enum gap {
    GAP_NONE,
    GAP_NOT_FOUND,
    GAP_OTHER_BUILD,
    GAP_NO_ID_MISSING,
    GAP_NO_ID_CHANGED,
    GAP_NO_ID_OTHER_MACHINE,
    GAP_AMBIGUOUS,
    GAP_UNREADABLE,
    GAP_NO_EXECUTABLE,
    GAP_STRIPPED,
    GAP_NO_SYMBOL,
    GAP_KERNEL_NOT_FOUND,
    GAP_KERNEL_NO_ID,
    GAP_KERNEL_HIDDEN,
    GAP_KERNEL_MODULE_MOVED,
    GAP_VDSO_STRIPPED,
    GAP_JIT_NO_MAP,
    GAP_JIT_NOT_IN_MAP,
    GAP_JIT_OTHER_PROCESS,
    GAP_GUEST,
    GAP_NO_MAPPING,
    GAP_COUNT
};

struct gap_text {
    const char *code; /* a stable word */
    const char *cause;
    const char *fix;
};

/* All NULL for GAP_NONE. */
const struct gap_text *gap_text(enum gap gap);

#endif
