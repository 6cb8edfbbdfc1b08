/* The identity that a linker gives a program, and that its debug files share. */
#ifndef BASE_BUILD_ID_H
#define BASE_BUILD_ID_H

#include "symd/base/cursor.h"

enum {
    BUILD_ID_SHORTEST = 2,
    BUILD_ID_LONGEST = 63
};

struct build_id {
    uint8_t size; /* 0: none */
    uint8_t bytes[BUILD_ID_LONGEST];
};

struct build_id_text {
    char hex[2 * BUILD_ID_LONGEST + 1];
};

/* None if the size is out of range, or if all bytes are zero, as in a placeholder. */
struct build_id build_id_from_bytes(struct bytes bytes);

/* From hexadecimal in either case; none if it is anything else. */
struct build_id build_id_parse(const char *hex);

struct build_id_text build_id_format(const struct build_id *id);

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

#endif
