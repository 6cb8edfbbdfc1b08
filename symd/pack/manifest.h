/*
 * The manifest of a pack: lines of `kind key=value...` between a version and a checksum.
 * docs/pack.md defines it. A reader passes over kinds and keys that it does not know, so the
 * version changes only if an older reader would otherwise go wrong.
 */
#ifndef PACK_MANIFEST_H
#define PACK_MANIFEST_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"
#include "symd/base/text.h"
#include "symd/base/vector.h"

#define MANIFEST_MAGIC "symd pack "

enum {
    PACK_VERSION = 1,
    LONGEST_MANIFEST = 64 << 20,
};

struct manifest_line {
    const char *kind;
    const char *fields; /* key, value, key, value..., each with a NUL */
    size_t field_count;
};

/* A zeroed one is empty. Its lines point into its text. */
struct manifest {
    struct text text;
    VECTOR(struct manifest_line) lines;
};

bool is_manifest(struct bytes start);

/* Parses `text` in place. `name` is for messages. */
bool manifest_parse(struct manifest *manifest, const char *name, struct symd_error *error);
void manifest_free(struct manifest *manifest);

static inline bool manifest_is(const struct manifest_line *line, const char *kind)
{
    return strcmp(line->kind, kind) == 0;
}

/* A key that is absent has the value "", or 0. */
const char *manifest_string(const struct manifest_line *line, const char *key);
uint64_t manifest_number(const struct manifest_line *line, const char *key);

/* Writing: lines with their fields, and then the whole around them. NULL, "" and 0 are left out. */
void manifest_put_line(struct text *lines, const char *kind);
void manifest_put_string(struct text *lines, const char *key, const char *value);
void manifest_put_number(struct text *lines, const char *key, uint64_t value);
void manifest_seal(struct text *whole, const struct text *lines);

#endif
