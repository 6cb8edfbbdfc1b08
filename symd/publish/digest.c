#include "symd/publish/digest.h"

#include "symd/base/crc32c.h"

#include <stdio.h>
#include <zlib.h>

/* Two polynomials with no common factor are as good as one of 64 bits. */
struct digest digest_of(struct bytes contents)
{
    struct digest digest;
    snprintf(digest.text, sizeof digest.text, "1-%zu-%08x%08x", contents.size,
             crc32c(contents.data, contents.size),
             (unsigned)crc32_z(0, contents.data, contents.size));
    return digest;
}
