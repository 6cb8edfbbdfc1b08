#include "symd/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void close_descriptor(const int *descriptor)
{
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = saved;
}

int file_open_regular(const char *path, struct symd_error *error)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        error_set_from_errno(error, "open", path);
    else if (S_ISDIR(status.st_mode))
        error_set(error, SYMD_ERROR_FORMAT, "%s: is a folder; name a file in it", path);
    else if (!S_ISREG(status.st_mode))
        error_set(error, SYMD_ERROR_FORMAT, "%s: is a pipe or device; save it to a file", path);
    else
        return descriptor;
    close_descriptor(&descriptor);
    return -1;
}

bool file_map_descriptor(int descriptor, const char *name, struct bytes *mapping,
                         struct symd_error *error)
{
    *mapping = (struct bytes){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_errno(error, "read", name);
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return fail_errno(error, "map", name);
    *mapping = (struct bytes){data, (size_t)status.st_size};
    return true;
}

bool file_map(const char *path, struct bytes *mapping, struct symd_error *error)
{
    *mapping = (struct bytes){0};
    AUTO_CLOSE int descriptor = file_open_regular(path, error);
    return descriptor >= 0 && file_map_descriptor(descriptor, path, mapping, error);
}

void file_unmap(struct bytes *mapping)
{
    if (mapping->size)
        munmap((void *)mapping->data, mapping->size);
    *mapping = (struct bytes){0};
}

static bool poll_one(int descriptor, short events, int timeout)
{
    struct pollfd request = {.fd = descriptor, .events = events};
    return poll(&request, 1, timeout) > 0;
}

/* After a failed read or write: waits if that is what it takes, and tells whether to retry. */
static bool should_retry(int descriptor, short events)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    poll_one(descriptor, events, -1);
    return true;
}

bool file_write_all(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (!should_retry(descriptor, POLLOUT))
            return false;
    }
    return true;
}

void file_widen_pipe(int descriptor)
{
    const int wide = 256 << 10; /* more would gain little */
    if (fcntl(descriptor, F_GETPIPE_SZ) == USUAL_PIPE_SIZE)
        fcntl(descriptor, F_SETPIPE_SZ, wide);
}

bool file_write_sparsely(int descriptor, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    if (size && !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0)
        return lseek(descriptor, (off_t)size, SEEK_CUR) >= 0;
    return file_write_all(descriptor, data, size);
}

bool file_is_ready(int descriptor)
{
    return poll_one(descriptor, POLLIN, 0);
}

ptrdiff_t file_read_some(int descriptor, void *data, size_t size)
{
    ssize_t count;
    do
        count = read(descriptor, data, size);
    while (count < 0 && should_retry(descriptor, POLLIN));
    return count;
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static struct file_stamp stamp_of(const struct stat *status)
{
    return (struct file_stamp){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                               nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)};
}

struct file_stamp file_stamp_of_path(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : (struct file_stamp){0};
}

struct file_stamp file_stamp_of_descriptor(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? stamp_of(&status) : (struct file_stamp){0};
}

bool file_has_stamp(const char *path, const struct file_stamp *stamp)
{
    struct file_stamp now = file_stamp_of_path(path);
    return memcmp(&now, stamp, sizeof now) == 0;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static struct bytes stem_of(const char *path)
{
    const char *name = starts_with(path, "/memfd:") ? path + strlen("/memfd:") : path;
    name = path_base_name(name);
    const char *note = strstr(name, " (deleted)");
    size_t length = strcspn(name, ".");
    return (struct bytes){(const uint8_t *)name,
                          note ? min_u64(length, (size_t)(note - name)) : length};
}

bool is_same_program_name(const char *one, const char *other)
{
    return stem_of(one).size && bytes_equal(stem_of(one), stem_of(other));
}

char *string_format(const char *format, ...)
{
    char *path;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&path, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : path;
}
