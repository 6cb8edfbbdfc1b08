/* Inflating gzip streams with zlib, because libarchive does not check their CRC. */
#ifndef ARCHIVE_GZIP_H
#define ARCHIVE_GZIP_H

#include "symd/archive/member.h"
#include "symd/base/text.h"

struct gzip;

struct gzip *gzip_new(void);
void gzip_free(struct gzip *gzip);

/* The `fill` of a member whose `source` is a struct gzip, and whose parent is compressed. */
ptrdiff_t gzip_fill(struct symd_member *member, void *buffer, size_t size);

/* Appends what `compressed` holds, unless that is more than `limit` bytes. */
bool gzip_inflate_all(const char *name, struct bytes compressed, size_t limit, struct text *out,
                      struct symd_error *error);

#endif
