/* Telling archives and compressed files by their first bytes. */
#ifndef ARCHIVE_PACKING_H
#define ARCHIVE_PACKING_H

#include "symd/base/cursor.h"

enum packing {
    PACKING_NONE,
    /* These wrap one stream. */
    PACKING_GZIP,
    PACKING_BZIP2,
    PACKING_XZ,
    PACKING_ZSTD,
    PACKING_LZ4,
    PACKING_RPM,
    /* These hold members. */
    PACKING_TAR,
    PACKING_ZIP,
    PACKING_CPIO,
    PACKING_DEB,
};

/* `start` should be a file's first 512 bytes. */
enum packing packing_of(struct bytes start);

static inline bool packing_has_members(enum packing packing)
{
    return packing >= PACKING_TAR;
}

#endif
