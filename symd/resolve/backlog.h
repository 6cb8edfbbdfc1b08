/*
 * Entries that are written now and read back later, once and in order. All but the last block wait
 * in a scratch file, compressed, so memory does not follow their number. A zeroed backlog is empty.
 */
#ifndef RESOLVE_BACKLOG_H
#define RESOLVE_BACKLOG_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"
#include "symd/base/text.h"

#include <stdio.h>
#include <zstd.h>

struct backlog {
    struct text block; /* append an entry here, then call backlog_end_entry() */
    struct text packed;
    ZSTD_CCtx *compressor;
    FILE *file;
    struct symd_error error; /* the first failure, which backlog_replay() reports */
};

void backlog_end_entry(struct backlog *backlog);

/* Hands over each block, which holds whole entries. */
bool backlog_replay(struct backlog *backlog, void (*take)(void *context, struct cursor entries),
                    void *context, struct symd_error *error);

void backlog_free(struct backlog *backlog);

#endif
