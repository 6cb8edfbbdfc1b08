#include "symd/cli/profile/profile_output.h"

#include "symd/cli/common/pager.h"

#include <errno.h>
#include <unistd.h>

bool profile_output_open(struct profile_output *output, const char *path, struct symd_error *error)
{
    *output = (struct profile_output){.path = path, .file.descriptor = -1};
    if (path && !output_file_open(&output->file, path, error))
        return false;
    output->sink.descriptor = path ? output->file.descriptor : STDOUT_FILENO;
    return true;
}

bool profile_output_commit(struct profile_output *output, struct symd_error *error)
{
    if (output->is_paged && !output->path && pager_show(&output->sink.text))
        return true;
    sink_flush(&output->sink);
    if (output->sink.error == EPIPE) /* the reader has seen enough */
        _exit(EXIT_FAILURE);
    errno = output->sink.error;
    if (output->sink.error)
        return fail_errno(error, "write", output->path ? output->path : "the standard output");
    return !output->path || output_file_commit(&output->file, error);
}

void profile_output_close(struct profile_output *output)
{
    text_free(&output->sink.text);
    output_file_close(&output->file);
}
