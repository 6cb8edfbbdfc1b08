/*
 * The search order (docs/cache.md), as walks over the paths where a file might be. The visitor
 * opens and judges them. A walk does no work for the places after the one where it is stopped.
 */
#ifndef LOCATE_PLACES_H
#define LOCATE_PLACES_H

#include "symd/dwarf/host.h"
#include "symd/locate/search.h"

/* Why a path was tried, which says how surprising it is to find another file there. */
enum clue {
    CLUE_BUILD_ID,
    CLUE_LINK,
    CLUE_GUESS,
};

struct walk {
    const struct search *search;
    const struct build_id *id; /* of what is wanted; its size may be 0 */
    /* Sets `done` to stop the walk. */
    void (*visit)(struct walk *walk, const char *path, enum clue clue);
    void *context;
    bool done;
};

/* A build's own files. `path` is that of the file at hand and `link` its debug link, or NULL. */
void walk_debug_files(struct walk *walk, const char *path, const char *link);

/* The dwz file that the file at `path`, of the build `owner`, calls `link`. */
void walk_supplements(struct walk *walk, const struct build_id *owner, const char *path,
                      const char *link);

/* The .dwp file, or a .dwo file, of the build whose files are at `paths`, which end with NULL. */
void walk_packages(struct walk *walk, const char *const *paths);
void walk_split_files(struct walk *walk, const char *const *paths,
                      const struct split_request *request);

void walk_kallsyms(struct walk *walk);

#endif
