#include "symd/archive/packing.h"

#define MAGIC(text) text, sizeof(text) - 1

enum packing packing_of(struct bytes start)
{
    /* Tar comes first, since it starts with a file name, which could look like anything. */
    static const struct {
        enum packing packing;
        size_t offset;
        const char *magic;
        size_t size;
    } signs[] = {
        {PACKING_TAR, 257, MAGIC("ustar\0")},
        {PACKING_TAR, 257, MAGIC("ustar  \0")},
        {PACKING_GZIP, 0, MAGIC("\x1f\x8b\x08")},
        {PACKING_BZIP2, 4, MAGIC("1AY&SY")},
        {PACKING_XZ, 0, MAGIC("\3757zXZ\0")},
        {PACKING_ZSTD, 0, MAGIC("\x28\xb5\x2f\xfd")},
        {PACKING_ZSTD, 0, MAGIC("\x50\x2a\x4d\x18")}, /* pzstd starts with a skippable frame */
        {PACKING_LZ4, 0, MAGIC("\x04\x22\x4d\x18")},  /* older systemd's cores */
        {PACKING_RPM, 0, MAGIC("\xed\xab\xee\xdb")},
        {PACKING_ZIP, 0, MAGIC("PK\3\4")},
        {PACKING_CPIO, 0, MAGIC("070701")},
        {PACKING_CPIO, 0, MAGIC("070702")},
        {PACKING_DEB, 0, MAGIC("!<arch>\ndebian-binary")},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        struct cursor cursor = cursor_at(start, signs[i].offset, false);
        struct bytes found = cursor_bytes(&cursor, signs[i].size);
        if (found.size && memcmp(found.data, signs[i].magic, found.size) == 0)
            return signs[i].packing;
    }
    return PACKING_NONE;
}
