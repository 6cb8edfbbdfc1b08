#include "symd/base/spool.h"

#include <sys/mman.h>
#include <unistd.h>

bool map_part(int descriptor, uint64_t offset, uint64_t size, struct bytes *mapping)
{
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, (off_t)offset) : NULL;
    if (data != MAP_FAILED)
        *mapping = (struct bytes){data, size};
    return data != MAP_FAILED;
}

int64_t spool_next(int descriptor)
{
    const uint64_t alignment = 64; /* enough for any structure that is read in place */
    off_t end = lseek(descriptor, 0, SEEK_END);
    return end < 0 ? -1 : lseek(descriptor, (off_t)round_up((uint64_t)end, alignment), SEEK_SET);
}

bool spool_map(int descriptor, struct bytes *mapping)
{
    off_t size = descriptor < 0 ? 0 : lseek(descriptor, 0, SEEK_END);
    return size >= 0 && map_part(descriptor, 0, (uint64_t)size, mapping);
}
