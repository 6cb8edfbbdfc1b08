#include "symd/base/sink.h"

#include "symd/base/file.h"

#include <errno.h>

void sink_flush(struct sink *sink)
{
    if (!sink->error && sink->text.failed)
        sink->error = ENOMEM;
    if (sink->text.length > USUAL_PIPE_SIZE)
        file_widen_pipe(sink->descriptor);
    if (!sink->error && !file_write_all(sink->descriptor, sink->text.data, sink->text.length))
        sink->error = errno;
    sink->text.length = 0;
}
