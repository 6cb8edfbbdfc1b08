/* Inflating gzip streams with zlib, because libarchive does not check their CRC. */
#ifndef ARCHIVE_GZIP_H
#define ARCHIVE_GZIP_H

#include "symd/archive/member.h"

struct gzip;

struct gzip *gzip_new(void);
void gzip_free(struct gzip *gzip);

/* The `fill` of a member whose `source` is a struct gzip, and whose parent is compressed. */
ptrdiff_t gzip_fill(struct symd_member *member, void *buffer, size_t size);

#endif
