/*
 * Giving one thing the same name in the profiles of two builds. Each function returns false if
 * memory runs out.
 */
#ifndef VIEW_ALIGN_H
#define VIEW_ALIGN_H

#include "symd/view/view.h"

enum side {
    BEFORE,
    AFTER
};

static inline const char *side_name(enum side side)
{
    return side == BEFORE ? "BEFORE" : "AFTER";
}

/* The format for the name of every nameless frame in a module. */
#define UNRESOLVED_NAME "%s (unresolved)"

/*
 * Short names already agree, but for two cases, whose frames this renames. An unresolved frame is
 * named after its module alone, since offsets move. And where Rust's legacy mangling does not say
 * the type, a v0 name gives it up too: [u8]::len becomes [T]::len.
 */
bool align_names(struct profile *before, struct profile *after);

/*
 * Checkouts, versions of dependencies and cargo's hashes move files and programs. Where a function
 * lies at a path that only BEFORE has, and then at one that only AFTER has, BEFORE takes the new
 * path. A source file must also keep its base name.
 */
bool align_modules(struct profile *before, const struct profile *after);
bool align_files(struct profile *before, const struct profile *after);

enum detail {
    DETAIL_FULL,
    DETAIL_SYMBOLS, /* no lines, and no inlined calls */
    DETAIL_MODULE,
};

/* How far two profiles can be compared. */
struct legibility {
    double unnamed[2]; /* by side: the percentage that was sampled in frames without names */
    bool is_too_poor;

    /* The heaviest module that lost detail, unless `detail` is DETAIL_FULL. */
    enum detail detail;
    enum side poorer;
    double percent;
    char module[80];
};

/*
 * Where one side has less to say of a module, both sides get that little. Align the modules first,
 * and make any scenes afterwards, so that those judge both sides alike.
 */
bool align_detail(struct profile *before, struct profile *after, const struct view *view,
                  struct legibility *legibility);

#endif
