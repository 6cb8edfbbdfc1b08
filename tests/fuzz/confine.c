/*
 * Keeps a target within the current folder, since inputs name files: a recording its modules, and
 * DWARF its split units. The linker's --wrap sends the library's calls here.
 */
#include "tests/fuzz/fuzz.h"

#include "symd/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);

static char *folder; /* ends with a slash */

int __wrap_open64(const char *path, int flags, ...)
{
    if (strstr(path, "..") || (*path == '/' && !(folder && starts_with(path, folder)))) {
        errno = ENOENT;
        return -1;
    }
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return __real_open64(path, flags, mode);
}

/* A message may quote the input, so all of it is read. */
static void read_notice(void *context, enum symd_notice kind, const char *message)
{
    (void)context, (void)kind;
    REQUIRE(strlen(message) > 0);
}

struct symd_symbolizer *fuzz_symbolizer(bool ignore_index)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!folder)
        folder = string_format("%s/", here);
    struct symd_options options = {
        .size = sizeof options,
        .cache_dir = "cache",
        .notify = read_notice,
        .threads = 1,
        .ignore_index = ignore_index,
    };
    struct symd_symbolizer *symbolizer = symd_symbolizer_new(&options, NULL);
    REQUIRE(symbolizer && !symd_module_open(symbolizer, "/proc/self/exe", NULL));
    return symbolizer;
}

void fuzz_write_file(const char *path, const uint8_t *data, size_t size)
{
    unlink(path); /* ext4 flushes a file that was truncated and written again */
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    REQUIRE(descriptor >= 0 && file_write_all(descriptor, data, size));
}
