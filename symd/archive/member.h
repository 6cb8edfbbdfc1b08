/*
 * A stream of bytes whose start can be looked at first: a file, an archive's member, or what either
 * decompresses to. Its first failure sticks.
 */
#ifndef ARCHIVE_MEMBER_H
#define ARCHIVE_MEMBER_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"

#include <symd/cache.h>

enum {
    MEMBER_START_SIZE = 512, /* a tar header */
    MEMBER_BLOCK_SIZE = 64 << 10
};

struct symd_member {
    const char *name; /* for messages */
    const char *path; /* within the innermost archive */
    uint64_t size;    /* as announced; 0 if it was not */

    /* Like read(2), but a failure is described in the member's `error`. */
    ptrdiff_t (*fill)(struct symd_member *member, void *buffer, size_t size);
    void *source;
    struct symd_member *parent; /* what it is unpacked from, or NULL */

    uint64_t *total; /* counts its bytes, together with those of others, against `limit` */
    uint64_t limit;
    const char *limit_advice; /* NULL for that of `symd cache add` */

    bool has_ended;
    bool checksum_failed; /* so any of the bytes that it gave may be wrong */
    struct symd_error error;
    size_t start_size;
    size_t start_taken;
    uint8_t start[MEMBER_START_SIZE];
};

/* Reads the start. A failure there is reported by the read that gets that far. */
void member_begin(struct symd_member *member);

/* Whether `size` more bytes are within the limit. If not, the member fails. */
bool member_fits(struct symd_member *member, uint64_t size);

/* Reads to the end, which is where checksums are. */
bool member_drain(struct symd_member *member, struct symd_error *error);

/* Blames the parent's failure if there is one, and otherwise the parent's data, for `cause`. */
void member_fail_damaged(struct symd_member *member, const char *cause);

static inline struct bytes member_start(const struct symd_member *member)
{
    return (struct bytes){member->start, member->start_size};
}

#endif
