/*
 * Streams the plain files out of archives and compressed files, however they are nested. It never
 * seeks, so a pipe will do, and it creates nothing. libarchive is loaded when it is first needed.
 */
#ifndef ARCHIVE_UNPACK_H
#define ARCHIVE_UNPACK_H

#include "symd/archive/member.h"

enum {
    UNPACK_DEEPEST = 12 /* layers: a .tar.gz has two */
};

struct unpacking {
    /* Receives each plain file, which may be the input itself. Returning false ends the work. */
    bool (*visit)(void *context, struct symd_member *member, struct symd_error *error);
    void *context;
    uint64_t limit;           /* on the bytes that come out, at each depth */
    const char *limit_advice; /* see member.h */

    size_t visited;
    /* How many of the files visited can be trusted: fewer if a checksum over several fails. */
    size_t trusted;
    uint64_t totals[UNPACK_DEEPEST + 1]; /* the first counts the input's own bytes */
};

/* Stops at the first failure. Set the first group, and zero the others. */
bool unpack(struct unpacking *unpacking, const char *name, int descriptor,
            struct symd_error *error);

#endif
