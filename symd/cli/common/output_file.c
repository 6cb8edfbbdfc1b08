#include "symd/cli/common/output_file.h"

#include "symd/base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *_Atomic unfinished_path;

void output_file_abandon(void)
{
    const char *path = unfinished_path;
    if (path)
        unlink(path);
}

static void remove_unfinished(int number)
{
    output_file_abandon();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(const char *path)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    unfinished_path = path;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], remove_unfinished) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

bool output_file_check(const char *path, struct symd_error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return fail(error, SYMD_ERROR_ARGUMENT, "%s: is a folder; name a file to write", path);
    AUTO_FREE char *copy = strdup(path);
    if (!copy)
        return fail_memory(error);
    return access(exists ? path : dirname(copy), W_OK) == 0 || fail_errno(error, "write", path);
}

bool output_file_open(struct output_file *file, const char *path, struct symd_error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool is_special = exists && (!S_ISREG(status.st_mode) || starts_with(path, "/dev/fd/") ||
                                 starts_with(path, "/dev/std"));
    *file =
        (struct output_file){-1, exists && !is_special ? realpath(path, NULL) : strdup(path), NULL};
    if (!file->path)
        return fail_errno(error, "write", path);
    if (is_special) {
        file->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
        return file->descriptor >= 0 || fail_errno(error, "write", path);
    }

    int folder_length = (int)(path_base_name(file->path) - file->path);
    file->temporary = string_format("%.*s.symd-XXXXXX", folder_length, file->path);
    file->descriptor = file->temporary ? mkostemp(file->temporary, O_CLOEXEC) : -1;
    if (file->descriptor < 0)
        return fail_errno(error, "write", path);
    remove_on_signals(file->temporary);
    mode_t mask = umask(0);
    umask(mask);
    fchmod(file->descriptor, exists ? status.st_mode & 0777 : 0666 & ~mask);
    return true;
}

bool output_file_commit(struct output_file *file, struct symd_error *error)
{
    if (!file->temporary)
        return true;
    /* Network file systems report a full disk only when a descriptor is closed. */
    if (close(dup(file->descriptor)) != 0 || rename(file->temporary, file->path) != 0)
        return fail_errno(error, "write", file->path);
    unfinished_path = NULL;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

void output_file_close(struct output_file *file)
{
    if (file->temporary && file->descriptor >= 0)
        unlink(file->temporary);
    unfinished_path = NULL;
    close_descriptor(&file->descriptor);
    free(file->temporary);
    free(file->path);
}
