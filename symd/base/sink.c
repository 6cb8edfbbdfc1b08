#include "symd/base/sink.h"

#include "symd/base/file.h"

#include <errno.h>

void sink_flush(struct sink *sink)
{
    if (!sink->error && sink->text.failed)
        sink->error = ENOMEM;
    if (!sink->error && !file_write_output(sink->descriptor, sink->text.data, sink->text.length))
        sink->error = errno;
    sink->text.length = 0;
}
