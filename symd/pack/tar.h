/* Writing a tar file, compressed with zstd. It never seeks, so a pipe will do. */
#ifndef PACK_TAR_H
#define PACK_TAR_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"

/* Set the first group, and zero the rest. The descriptor and the name are borrowed. */
struct tar_writer {
    int descriptor;
    const char *name; /* for messages */
    uint32_t time;    /* of every member, in seconds since 1970 */
    unsigned threads;
    bool is_hasty; /* for what is read once, and not kept */

    struct tar_stream *stream;
    uint64_t written;
};

bool tar_add(struct tar_writer *tar, const char *name, struct bytes contents,
             struct symd_error *error);
bool tar_finish(struct tar_writer *tar, struct symd_error *error);
void tar_free(struct tar_writer *tar);

#endif
