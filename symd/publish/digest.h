/*
 * What a publisher and a server call a file's bytes, so that nothing is sent twice. It guards
 * against accidents only: whoever could forge one may publish anyway.
 */
#ifndef SYMD_PUBLISH_DIGEST_H
#define SYMD_PUBLISH_DIGEST_H

#include "symd/base/cursor.h"

struct digest {
    char text[48];
};

/* "1-SIZE-CHECKSUMS", where 1 is the version of this form. */
struct digest digest_of(struct bytes contents);

#endif
