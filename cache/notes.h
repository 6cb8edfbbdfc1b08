/* An entry's small files: marks, which are empty, and sets of words, one to a line. */
#ifndef CACHE_NOTES_H
#define CACHE_NOTES_H

#include "cache/store.h"
#include "symd/base/error.h"
#include "symd/base/text.h"

enum {
    LONGEST_LABEL = 200
};

/* With the entry's lock held. Pinning an entry also takes its automatic mark. */
bool store_mark(const struct store *store, const struct build_id *id, enum store_kind mark,
                bool is_set, struct symd_error *error);

/* Counts as a use of the entry, which access times record too coarsely for a server. */
void store_touch(const struct store *store, const struct build_id *id);

/* Appends the set, if the entry has it. */
void store_read_set(const struct store *store, const struct build_id *id, enum store_kind kind,
                    struct text *set);

/* The member that starts at `*position`, which moves on; or NULL. It is not NUL-terminated. */
const char *set_next(const struct text *set, size_t *position, int *length);

bool set_has(const struct text *set, const char *word);

/* Adds the members of `more` that are not there yet, and tells whether there were any. */
bool set_merge(struct text *set, const struct text *more);

/* Fails with SYMD_ERROR_ARGUMENT unless it is a short line of printable text. */
bool check_label(const char *label, struct symd_error *error);

#endif
