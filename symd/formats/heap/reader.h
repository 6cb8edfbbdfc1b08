/* The heap dumps of jemalloc, and the heap and processor profiles of gperftools, as inputs. */
#ifndef SYMD_FORMATS_HEAP_READER_H
#define SYMD_FORMATS_HEAP_READER_H

#include "symd/formats/common/load.h"

extern const struct input_format dump_format;

#endif
