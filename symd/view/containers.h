/*
 * Recognising the methods of Rust's containers, and the types that they were compiled for. A method
 * is known by its source file, since line tables call it no more than "push<u8>".
 */
#ifndef SYMD_VIEW_CONTAINERS_H
#define SYMD_VIEW_CONTAINERS_H

#include "symd/view/name_text.h"

enum container {
    CONTAINER_NONE,
    CONTAINER_ALLOCATOR, /* hands out bytes, and knows no type */
    CONTAINER_BUFFER,
    CONTAINER_VEC,
    CONTAINER_DEQUE,
    CONTAINER_HEAP,
    CONTAINER_STRING,
    CONTAINER_C_STRING,
    CONTAINER_OS_STRING,
    CONTAINER_PATH,
    CONTAINER_BOX,
    CONTAINER_RC,
    CONTAINER_ARC,
    CONTAINER_LIST,
    CONTAINER_TREE_MAP,
    CONTAINER_TREE_SET,
    CONTAINER_TABLE,
    CONTAINER_HASH_MAP,
    CONTAINER_HASH_SET,
};

struct method {
    enum container container;
    /* The container's own, such as "u32, app::Parcel". Empty if this method does not tell. */
    struct name_span arguments;
    bool is_clone;
    bool is_default;
};

/* `name` is a full name, and the result points into it. Only v0 has the types in their places. */
struct method method_of(const char *file, const char *name, bool is_v0);

/* Whether `outer` keeps its items in an `inner`, or with the allocator gets them room itself. */
bool container_is_built_on(enum container outer, enum container inner);

/* "Vec<app::Parcel>", or "Vec<?>" without arguments. */
void container_spell(struct text *out, enum container container, struct name_span arguments,
                     bool keeps_modules);

#endif
