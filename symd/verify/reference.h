/*
 * libdw's reading of a file: the inline chain at every row of the line tables. It shares no code
 * with our scanner, and works by another method, so that it is a second opinion.
 */
#ifndef VERIFY_REFERENCE_H
#define VERIFY_REFERENCE_H

#include "symd/base/error.h"
#include "symd/base/hash.h"

struct reference_position {
    const char *file; /* as libdw gives it: relative to the unit's folder, or whole */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

struct reference_scope {
    const char *linkage_name;
    const char *name;
    uint32_t declaration_line;
    uint32_t caller; /* or NO_ID */
    struct reference_position call;
};

struct reference_row {
    uint64_t address; /* first, as the key for searching */
    struct reference_position position;
    uint32_t scope; /* the innermost, or NO_ID */
    /* libdw merges sequences, so where one ends it cannot tell which row at that address counts. */
    bool is_at_seam;
    bool is_uncertain; /* it may belong to discarded code, whose addresses overlap real ones */
};

/* One unit. Rows are sorted by address, and of several at one address the last counts. */
struct reference_unit {
    const char *directory; /* or NULL */
    VECTOR(struct reference_row) rows;
    VECTOR(struct reference_scope) scopes;
};

struct reference;

/* Strings live until the reference is closed. */
struct reference *reference_open(const char *path, struct symd_error *error);
void reference_close(struct reference *reference);

/* The next unit, valid until the next call. NULL at the end, with SYMD_OK in `error`, or on
 * failure. */
const struct reference_unit *reference_next(struct reference *reference, struct symd_error *error);

#endif
