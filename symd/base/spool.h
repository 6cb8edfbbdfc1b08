/*
 * Any number of byte strings in one scratch file, which is mapped once they are all there. They
 * cost neither memory nor a descriptor each, and a recording can have thousands of modules.
 */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "symd/base/cursor.h"

/* Maps `size` bytes from a page boundary; file_unmap() undoes it. Sets errno on failure. */
bool map_part(int descriptor, uint64_t offset, uint64_t size, struct bytes *mapping);

/* Moves to where the next string may be written, and gives that offset; or -1 with errno set. */
int64_t spool_next(int descriptor);

/* Maps all of it. A descriptor of -1 stands for an empty spool. */
bool spool_map(int descriptor, struct bytes *mapping);

#endif
