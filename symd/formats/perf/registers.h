/* From the registers and the stack in a sample to what the unwinder takes. */
#ifndef SYMD_FORMATS_PERF_REGISTERS_H
#define SYMD_FORMATS_PERF_REGISTERS_H

#include "symd/formats/perf/tasks.h"
#include "symd/resolve/dumps.h"

/* It borrows from the sample and the process. */
struct stack_dump stack_dump_of(const struct header *header, const struct process *process,
                                const struct sample *sample);

#endif
