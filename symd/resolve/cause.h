/* Why some of a module's frames have no names, and what the user can do about it. */
#ifndef RESOLVE_CAUSE_H
#define RESOLVE_CAUSE_H

enum cause {
    CAUSE_NONE,
    CAUSE_NOT_FOUND,
    CAUSE_OTHER_BUILD,
    CAUSE_NO_ID_MISSING,
    CAUSE_NO_ID_CHANGED,
    CAUSE_NO_ID_OTHER_MACHINE,
    CAUSE_AMBIGUOUS,
    CAUSE_MEMORY_FILE,
    CAUSE_NO_BUILD_FITS,
    CAUSE_TOO_FEW_CALLS,
    CAUSE_SEVERAL_BUILDS_FIT,
    CAUSE_UNREADABLE,
    CAUSE_NO_EXECUTABLE,
    CAUSE_STRIPPED,
    CAUSE_NO_SYMBOL,
    CAUSE_KERNEL_NOT_FOUND,
    CAUSE_KERNEL_NO_ID,
    CAUSE_KERNEL_HIDDEN,
    CAUSE_KERNEL_MODULE_MOVED,
    CAUSE_VDSO_NO_ID,
    CAUSE_VDSO_STRIPPED,
    CAUSE_JIT_NO_MAP,
    CAUSE_JIT_NOT_IN_MAP,
    CAUSE_JIT_OTHER_PROCESS,
    CAUSE_JIT_NO_DUMP,
    CAUSE_JIT_REUSED,
    CAUSE_REMAPPED,
    CAUSE_GUEST,
    CAUSE_NO_MAPPING,
    CAUSE_COUNT
};

struct cause_text {
    const char *code; /* a stable word */
    const char *cause;
    const char *fix;
};

/* All NULL for CAUSE_NONE. */
const struct cause_text *cause_text(enum cause cause);

#endif
