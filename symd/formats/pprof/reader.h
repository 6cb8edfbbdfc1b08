/* pprof files as inputs. Frames that a file names are taken as they are; the rest are resolved. */
#ifndef SYMD_FORMATS_PPROF_READER_H
#define SYMD_FORMATS_PPROF_READER_H

#include "symd/formats/common/load.h"

extern const struct input_format pprof_format;

#endif
