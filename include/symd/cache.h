/*
 * Keeping debug files in a symbolizer's cache, and finding them by build-id. Any number of threads
 * and processes may use one cache at once. docs/cache.md describes it.
 */
#ifndef SYMD_CACHE_H
#define SYMD_CACHE_H

#include <symd/symd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A file that is being unpacked. It can be read once, during the call that offers it. */
struct symd_member;

/* Its place, for messages, such as "all.tar.bz2(perf.data)". */
const char *symd_member_name(const struct symd_member *member);

/* The first bytes, without consuming them: 512, unless the file is shorter. Before any read. */
const void *symd_member_start(const struct symd_member *member, size_t *size);

/* Like read(2): the number of bytes, 0 at the end, or -1 with `error` filled in. */
ptrdiff_t symd_member_read(struct symd_member *member, void *buffer, size_t size,
                           struct symd_error *error);

/* One build that symd_cache_add() has dealt with. */
struct symd_cache_addition {
    const char *build_id;
    const char *name;
    const char *contents; /* a phrase for people, such as "DWARF" */
    bool changed;         /* false if the cache had it all */
};

#define SYMD_DEFAULT_MAX_UNPACKED ((uint64_t)32 << 30)

/* Any callback may be NULL. No two run at once. */
struct symd_cache_add_options {
    size_t size;
    /* The most bytes that one archive may unpack to. 0: SYMD_DEFAULT_MAX_UNPACKED. */
    uint64_t max_unpacked;
    /*
     * Receives, unpacked, in order and on the calling thread, each archive member and each named
     * file that is not for the cache. It need not read them. Returning false ends that input.
     */
    bool (*other_file)(void *context, struct symd_member *member, struct symd_error *error);
    void (*added)(void *context, const struct symd_cache_addition *addition);
    void (*failed)(void *context, const struct symd_error *error);
    /* `stage` is a word such as "reading"; the counts are bytes. */
    void (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
    /* Store the files without decoding them, unless .dwp or .dwo files came with them. */
    bool skip_index;
    /* Mark the entries that this creates as a tool's doing, to be kept within a budget. */
    uint64_t automatic; /* 0 or 1; this wide so that it lies past the end of the struct in 0.1 */
};

/*
 * Stores and indexes programs, debug files and perf's kallsyms files. An input is a file, a folder,
 * an archive, "-" for standard input, or the build-id of something that the search can find.
 * A failure does not stop the rest: each goes to `failed`, and the first to `error` as well.
 */
bool symd_cache_add(struct symd_symbolizer *symbolizer, const char *const *inputs, size_t count,
                    const struct symd_cache_add_options *options, struct symd_error *error);

enum symd_file_kind {
    SYMD_FILE_EXECUTABLE = 0, /* has the code */
    SYMD_FILE_DEBUGINFO = 1,  /* has DWARF, or else a symbol table */
    SYMD_FILE_KALLSYMS = 2,
};

/*
 * The path of a build's file, in the cache or wherever else the search finds it, for the caller to
 * free. NULL, with SYMD_ERROR_NOT_FOUND, if there is none.
 */
char *symd_cache_find(struct symd_symbolizer *symbolizer, const char *build_id,
                      enum symd_file_kind kind, struct symd_error *error);

/* The same for whichever of a build's files has this section, and where in it the bytes lie. */
char *symd_cache_find_section(struct symd_symbolizer *symbolizer, const char *build_id,
                              const char *name, uint64_t *offset, uint64_t *size,
                              struct symd_error *error);

/*
 * The one build-id that starts with these four or more digits, for the caller to free. It looks in
 * every local folder that names files by build-id. Fails with _NOT_FOUND or _AMBIGUOUS.
 */
char *symd_cache_complete_build_id(struct symd_symbolizer *symbolizer, const char *prefix,
                                   struct symd_error *error);

#ifdef __cplusplus
}
#endif

#endif
