/* Reading what `perf record` wrote, in one pass. */
#ifndef FORMATS_PERF_READER_H
#define FORMATS_PERF_READER_H

#include "symd/formats/common/load.h"

extern const struct input_format perf_format;

#endif
