/*
 * Where symd keeps files by build-id: DIRECTORY/BUILD-ID/KIND, as debuginfod's client does. This
 * layer knows neither ELF nor DWARF. Readers need only a path: a file is whole or absent, and is
 * never changed in place.
 */
#ifndef CACHE_STORE_H
#define CACHE_STORE_H

#include "symd/base/build_id.h"

struct store {
    char *directory; /* NULL if there is no home to keep it in */
};

/* Receipts record these numbers, so a new kind goes last. */
enum store_kind {
    STORE_EXECUTABLE,
    STORE_DEBUGINFO,
    STORE_INDEX,
    STORE_PACKAGE,    /* the .dwp file */
    STORE_SUPPLEMENT, /* the dwz file, which also has an entry of its own */
    STORE_KALLSYMS,
    STORE_NAME, /* what to call the entry in a list */
    STORE_SOURCES,
    STORE_LABELS,    /* this and the rest are notes.h's */
    STORE_PUBLISHED, /* the digests of the files that were published */
    STORE_PINNED,
    STORE_AUTOMATIC, /* nobody asked for it by name */
    STORE_KIND_COUNT
};

/* A file's name within an entry. */
struct store_name {
    char text[24];
};

/*
 * A NULL `directory` means $SYMD_CACHE, else $XDG_CACHE_HOME/symd, else ~/.cache/symd. Touches no
 * file, and fails only when out of memory.
 */
bool store_init(struct store *store, const char *directory);
void store_free(struct store *store);

const char *store_kind_name(enum store_kind kind);

/* STORE_KIND_COUNT if there is none. */
enum store_kind store_kind_named(const char *name);

/* An entry has one .dwo file per split unit, named by the unit's id. */
struct store_name store_split_name(uint64_t unit_id);
bool store_is_split_name(const char *name);

/* A path to be freed, whether or not the file exists. NULL if there is no store or no id. */
char *store_path(const struct store *store, const struct build_id *id, enum store_kind kind);
char *store_file_path(const struct store *store, const struct build_id *id, const char *name);

#endif
