#include "symd/base/spool.h"

#include "symd/base/file.h"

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
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    off_t end = lseek(descriptor, 0, SEEK_END);
    return end < 0 ? -1 : lseek(descriptor, (off_t)round_up((uint64_t)end, page_size), SEEK_SET);
}

bool spool_add(int descriptor, struct bytes bytes, struct bytes *mapping)
{
    int64_t offset = spool_next(descriptor);
    return offset >= 0 && file_write_all(descriptor, bytes.data, bytes.size) &&
           map_part(descriptor, (uint64_t)offset, bytes.size, mapping);
}
