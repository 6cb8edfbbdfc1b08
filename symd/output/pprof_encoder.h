/* pprof's format. The encoder sees a profile only as any other program would. */
#ifndef SYMD_OUTPUT_PPROF_ENCODER_H
#define SYMD_OUTPUT_PPROF_ENCODER_H

#include "symd/base/sink.h"

#include <symd/profile.h>

struct pprof_options {
    bool keeps_other_events; /* than the selected ones */
    bool weighs_by_period;   /* so that is the default sample type */
    unsigned threads;
};

/* False if memory ran out. */
bool pprof_encode(const struct symd_profile *profile, struct pprof_options options,
                  struct sink *sink);

#endif
