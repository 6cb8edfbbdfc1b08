/* Whose code a frame is, judged from its paths and its name. */
#ifndef SYMD_SOURCE_ORIGIN_H
#define SYMD_SOURCE_ORIGIN_H

#include "symd/base/text.h"

enum origin_kind {
    ORIGIN_LOCAL,    /* none of the others */
    ORIGIN_RUST,     /* the standard library's own crates */
    ORIGIN_REGISTRY, /* a published crate, also if it is vendored or part of the standard library */
    ORIGIN_GIT,      /* a dependency that cargo checked out */
};

/* A source path, taken apart. Everything points into the path. */
struct origin {
    enum origin_kind kind;
    const char *package; /* the start of the package's folder */
    int name_length;     /* 0 where cargo's trim-paths has left only a hash */
    const char *version; /* or revision; vendored crates may have none */
    int version_length;
    const char *rest; /* what follows the package's folder, from its slash */
};

/* It goes by the shape of the path, not by where it starts, which differs between systems. */
struct origin origin_of_path(const char *path);

/* The length of the part of a local path that is its package's folder, without the last slash. */
size_t origin_package_length(const char *path);

/*
 * Appends std/core/src/fmt/mod.rs, regex@1.7.1/src/dfa.rs, or a local path from `workspace` on,
 * which may be NULL. Each ".." is resolved.
 */
void origin_short_path(struct text *text, const char *path, const char *workspace);

/* Whether it belongs to the standard library or runtime of Rust, C or C++. Unknown is "". */
bool origin_is_standard(const char *module, const char *file, const char *function);

/* Whether a library or a header was installed with the system. */
bool origin_is_system(const char *module, const char *file);

/* Whether a module is the dynamic loader. */
bool origin_is_loader(const char *path);

#endif
