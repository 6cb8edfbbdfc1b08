/*
 * A change to one entry. It holds the entry's lock from beginning to end, so what the caller sees
 * in the entry stays true, and of several processes that add one file only the first does the work.
 *
 * A new entry appears in one rename. Files join an existing one by one rename each, in the order
 * in which they were drafted, so draft a file after those that it needs. A file that a power cut
 * leaves short fails its reader's checks, and is replaced by the next addition.
 */
#ifndef CACHE_DRAFT_H
#define CACHE_DRAFT_H

#include "cache/workspace.h"
#include "symd/base/vector.h"

struct draft {
    struct workspace *workspace;
    struct build_id id;
    char *folder; /* NULL until it has begun */
    int lock;
    VECTOR(struct store_name) names;
};

#define AUTO_DRAFT CLEANUP(draft_end)

/* Waits for the entry's lock. */
bool draft_begin(struct draft *draft, struct workspace *workspace, const struct build_id *id,
                 struct symd_error *error);

/*
 * Drafts a file. `source`, if not NULL, is a path with the same contents, whose blocks are shared
 * where that is safe. Returns the drafted file's path, to be freed, or NULL.
 */
char *draft_file(struct draft *draft, const char *name, struct bytes contents, const char *source,
                 struct symd_error *error);

/* The same, for callers that have no use for the path. */
bool draft_put(struct draft *draft, const char *name, struct bytes contents, const char *source,
               struct symd_error *error);

bool draft_has(const struct draft *draft, const char *name);

/* Whether the entry has a file with this name and exactly these contents. */
bool draft_entry_has(const struct draft *draft, const char *name, struct bytes contents);

/* Deletes one of the entry's files, at once. */
void draft_delete(struct draft *draft, enum store_kind kind);

/* Publishes the files, and counts as a use of the entry. */
bool draft_commit(struct draft *draft, struct symd_error *error);

/* The same, but when it returns, all of the entry is on the disk. */
bool draft_commit_durably(struct draft *draft, struct symd_error *error);

/* Drops what was not committed, and unlocks. */
void draft_end(struct draft *draft);

#endif
