#include "symd/base/scratch.h"

#include "symd/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

bool scratch_file_fail(struct symd_error *error)
{
    char buffer[128];
    const char *reason = strerror_r(errno, buffer, sizeof buffer);
    return fail(error, SYMD_ERROR_IO,
                "%s: cannot write a scratch file: %s; set TMPDIR to a folder with room",
                scratch_folder(), reason);
}

int scratch_file_open(struct symd_error *error)
{
    AUTO_FREE char *path = string_format("%s/symd-XXXXXX", scratch_folder());
    int descriptor = path ? mkostemp(path, O_CLOEXEC) : -1;
    if (descriptor < 0)
        scratch_file_fail(error);
    else
        unlink(path);
    return descriptor;
}
