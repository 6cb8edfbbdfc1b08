#include "symd/formats/common/input_files.h"

#include "symd/base/clock.h"

#include <sys/stat.h>
#include <unistd.h>

bool input_files_add(struct input_files *files, int descriptor, struct symd_error *error)
{
    if (!vector_push(&files->descriptors, descriptor)) {
        close(descriptor);
        return fail_memory(error);
    }
    struct stat status;
    ssize_t size = files->descriptors.count == 1
                       ? pread(descriptor, files->start, sizeof files->start, 0)
                       : (ssize_t)files->start_size;
    if (size < 0 || fstat(descriptor, &status) != 0)
        return fail_errno(error, "read", files->name);
    int64_t written = nanoseconds_of(status.st_mtim);
    files->start_size = (size_t)size;
    files->written = written > files->written ? written : files->written;
    files->size += (uint64_t)status.st_size;
    return true;
}

void input_files_close(struct input_files *files)
{
    vector_each(descriptor, &files->descriptors)
        close(*descriptor);
    vector_free(&files->descriptors);
}
